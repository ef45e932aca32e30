"""Typed settings, checked as they come in from a config or a model folder."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from medsyn.support.errors import HydraOnly, Setting, UserError


class Settings(BaseModel):
    """The base of all settings: frozen, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: dict[str, Any], group: str = "") -> Self:
        """Build the settings from a dict, or raise a UserError that names the first bad key.

        The key is named as the user would type it: `group.key`.
        """
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            prefix = "the setting " if group else HydraOnly("the setting ")
            raise UserError("Change ", prefix, Setting(first_problem(error, group)), ".") from None


def first_problem(error: ValidationError, group: str = "") -> str:
    """Describe pydantic's first validation error as `key: problem`.

    The value is left out, since it may be patient text.
    """
    problem = error.errors()[0]
    key = ".".join(str(part) for part in (group, *problem["loc"]) if part != "")
    message = problem["msg"].removeprefix("Value error, ")
    return f"{key}: {message[0].lower()}{message[1:]}"
