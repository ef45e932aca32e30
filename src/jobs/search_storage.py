"""Readies the database of an Optuna search."""

from pathlib import Path


def prepare_storage(url: str) -> None:
    """Stamp a new Optuna database with its schema's version.

    Optuna 2, which Hydra's sweeper needs, does so too, but SQLAlchemy 2 rolls its stamp back.
    """
    import optuna
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from sqlalchemy import NullPool, create_engine

    scripts = ScriptDirectory(Path(optuna.__file__).parent / "storages" / "_rdb" / "alembic")
    with create_engine(url, poolclass=NullPool).begin() as connection:
        migration = MigrationContext.configure(connection)
        if migration.get_current_revision() is None:
            migration.stamp(scripts, "head")
