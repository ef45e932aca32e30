"""What MedCAT's tables of `cui` and `name` add to a table of names: the column `name_status`."""

from medsyn.data.readers.parsing.columns import Roles
from medsyn.data.readers.parsing.rows import Table
from medsyn.terminology.readers.cells import optional
from medsyn.text.listed_names import names_in

STATUS: Roles = {"name_status": ("name_status",)}


def preferred_names(table: Table, name_role: str) -> dict[str, str]:
    """Map each id in a MedCAT table to its first name with the status P, for preferred.

    That name may stand below the id's other rows. A table without the columns gives nothing.
    """
    preferred: dict[str, str] = {}
    for _, row in table.rows() if {"id", "name_status"} <= table.columns.keys() else ():
        names = names_in(optional(row, name_role))
        if names and optional(row, "name_status").upper() == "P":
            preferred.setdefault(optional(row, "id"), names[0])
    return preferred
