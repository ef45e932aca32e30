"""submitit's local launcher hides all GPUs from a job, or gives it the machine's first ones."""

import json
import os

_VISIBLE, _USERS_OWN = "CUDA_VISIBLE_DEVICES", "MEDSYN_VISIBLE_DEVICES"


def remember() -> None:
    """In the user's own process."""
    os.environ[_USERS_OWN] = json.dumps(os.environ.get(_VISIBLE))


def restore() -> None:
    """In a job, before it touches CUDA."""
    if os.environ.get("SUBMITIT_EXECUTOR") == "local":
        del os.environ[_VISIBLE]
        if (visible := json.loads(os.environ[_USERS_OWN])) is not None:
            os.environ[_VISIBLE] = visible
