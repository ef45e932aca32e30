"""Which files hold the training notes and each evaluation split."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, model_validator

from medsyn.data.readers.mimic import read_admissions
from medsyn.data.records import Admission
from medsyn.support.errors import UserError
from medsyn.support.settings import Settings

SplitName = Literal["tune", "test"]


def _as_strings(value: Any) -> Any:
    if value is None:
        return []
    values = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, int | Path) else item for item in values]


def _as_paths(value: Any) -> Any:
    return [
        Path(item).expanduser().absolute() if isinstance(item, str) else item
        for item in _as_strings(value)
    ]


_Paths = Annotated[tuple[Path, ...], BeforeValidator(_as_paths)]
_Types = Annotated[tuple[str, ...], BeforeValidator(_as_strings)]


class PartFiles(Settings):
    """Gold files whose mentions are ranked against each other."""

    paths: _Paths
    types: _Types = ()


class DataFiles(Settings):
    notes: _Paths = ()
    admissions: _Paths = ()
    caveat: str | None = None
    tune: dict[str, PartFiles] = {}  # noqa: RUF012 (pydantic copies defaults)
    test: dict[str, PartFiles] = {}  # noqa: RUF012

    @model_validator(mode="before")
    @classmethod
    def _spell_out_parts(cls, config: dict[str, Any]) -> dict[str, Any]:
        """A split is a path, a list, or a mapping of names to those or to `paths` and `types`."""
        config = dict(config)
        types = config.pop("types", None)
        for split in ("tune", "test"):
            parts = config.get(split) or {}
            if not isinstance(parts, dict) or "paths" in parts:
                parts = {split: parts}
            config[split] = {
                str(name): {"types": types, **(part if isinstance(part, dict) else {"paths": part})}
                for name, part in parts.items()
                if part is not None
            }
        return config

    @cached_property
    def admissions_by_id(self) -> dict[str, Admission]:
        return read_admissions(self.admissions)

    def parts(self, split: SplitName) -> dict[str, PartFiles]:
        return self.tune if split == "tune" else self.test


def require_files(paths: tuple[Path, ...], key: str) -> None:
    """Check all of them now, so that a typing mistake in the last costs no time."""
    for path in paths:
        if path.is_dir():
            raise UserError(f"{path} is a folder. Name its files, as in {key}=[a.jsonl,b.jsonl].")
        if not path.is_file():
            raise UserError(f"{path} does not exist. Correct {key}, or data.root for a preset.")
