"""Decides which version of each note is current, and which are repeated, replaced or withdrawn.

A *record* is one version of a note as a file gives it, and its *fate* is what became of it. A
*notice* is a record without text, which only withdraws or replaces others. To *settle* records is
to give each its fate. The *ledger* holds them all, and a *run* is one build or update.
"""
