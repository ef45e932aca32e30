"""Parsing that the readers share: text files, tables and XML."""
