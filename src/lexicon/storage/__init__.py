"""The files of an index: its folder, their readers, and the migration of old formats."""
