"""Lists the public surface: commands, flags, config keys, `_target_`s and Python names.

At each release, run `python tests/surface.py > tests/stored/surface/COMMIT.json`.
"""

import contextlib
import inspect
import io
import json
import re
from functools import reduce
from importlib import import_module, resources
from pathlib import Path

from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

import medsyn
from medsyn.cli import main
from medsyn.models import api

CONF = Path(str(resources.files("medsyn.conf")))
DOCUMENTED = [
    "medsyn:Cohort.by_concept",
    "medsyn:Cohort.by_patient",
    "medsyn:Cohort.by_term",
    "medsyn:Cohort.to_frame",
    "medsyn:Index.explain",
    "medsyn:Index.synonyms",
    "medsyn:Index.to_frame",
    "medsyn:Results.best",
    "medsyn:Results.load_model",
    "medsyn:Results.metrics",
    "medsyn:Results.model_path",
    "medsyn:Results.rankings",
    "medsyn:Results.report",
    "medsyn:Results.to_frame",
    "medsyn.cli:main",
    "medsyn.models.api:Loader.batches",
    "medsyn.models.api:Model.load_state",
    "medsyn.models.api:Model.save_state",
    "medsyn.models.api:NeuralModel.build",
    "medsyn.models.api:NeuralModel.inference",
    "medsyn.models.api:NeuralModel.loader",
    "medsyn.models.api:NeuralModel.prepare",
    "medsyn.models.api:Settings.parse",
    "medsyn.models.api:TrainingData.corpus",
    "medsyn.models.interface:Model.use_device",
    "medsyn.models.interface:Model.view",
    "medsyn.models.interface:Model.views",
    "medsyn.models.interface:Model.scorer",
    "medsyn.models.interface:Scorer.score",
    "medsyn.models.interface:SelfTrainingModel.fit",
    "medsyn.models.med2vec.module:Med2vec.code_vectors",
    "medsyn.models.med2vec.module:Med2vec.codes",
    "medsyn.models.neural:NeuralModel.loss",
    "medsyn.models.vectors:VectorModel.embed",
]
# Users derive from these or receive them, and never call their constructors.
NEVER_CONSTRUCTED = {"Cohort", "Results", "UserError", *api.__all__} - {"View", "check_model"}


def help_text(*command):
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        main([*command, "--help"])
    return text.getvalue()


def commands():
    """Each command's flags, their choices, and its positional arguments in order."""
    names = re.findall(r"^    ([a-z-]+)\s", help_text(), re.MULTILINE)
    yield "medsyn", [*names, *re.findall(r"--[a-z-]+", help_text().split("\n\n")[0])]
    for name in sorted(set(names) - {"train", "evaluate"}):
        text = help_text(name)
        usage = text.split("\n\n")[0]
        choices = [each for found in re.findall(r"{(.*?)}", usage) for each in found.split(",")]
        positional = enumerate(re.findall(r"^  ([A-Z]+)\b", text, re.MULTILINE))
        flags = re.findall(r"--[a-z-]+", usage)
        yield f"medsyn {name}", [*flags, *choices, *(f"{n}:{each}" for n, each in positional)]


def keys_of(values, prefix=""):
    for key, value in values.items():
        yield f"{prefix}{key}={value}" if key == "_target_" else f"{prefix}{key}"
        if isinstance(value, dict):
            yield from keys_of(value, f"{prefix}{key}.")


def configs():
    """The keys of both Hydra commands, and those that each option of a group adds."""

    def keys(command, *overrides):
        config = compose(command, list(overrides), return_hydra_config=True)
        values = OmegaConf.to_container(config)
        return set(keys_of(values | {"hydra": {"callbacks": values["hydra"]["callbacks"]}}))

    with initialize_config_module("medsyn.conf", version_base="1.3"):
        yield "medsyn evaluate", keys("evaluate")
        yield "medsyn train", (usual := keys("train"))
        for group in ("model", "data", "trainer", "logger", "launcher", "experiment", "preset"):
            files = (CONF / group).glob("*.yaml" if group == "preset" else "**/*.yaml")
            for file in sorted(files):
                option = f"{group}={file.relative_to(CONF / group).with_suffix('').as_posix()}"
                own = keys("train", option)
                yield option, {key for key in own if key.startswith(group) or key not in usual}


def parameters_of(value):
    """A function's parameters, or a class's fields, each with its position unless it has none."""
    is_never_constructed = isinstance(value, type) and value.__name__ in NEVER_CONSTRUCTED
    if not callable(value) or is_never_constructed:
        return list(getattr(value, "model_fields", []))
    parameters = enumerate(inspect.signature(value).parameters.values())
    return [p.name if p.kind is p.KEYWORD_ONLY else f"{at}:{p.name}" for at, p in parameters]


def python_names():
    """Each public name, with its parameters or fields."""
    exported = [f"{module.__name__}:{name}" for module in (medsyn, api) for name in module.__all__]
    for name in [*exported, *DOCUMENTED]:
        module, _, path = name.partition(":")
        yield name, parameters_of(reduce(getattr, path.split("."), import_module(module)))


def surface():
    return {name: sorted(parts) for name, parts in (*commands(), *configs(), *python_names())}


if __name__ == "__main__":
    rows = (f"{json.dumps(name)}: {json.dumps(parts)}" for name, parts in surface().items())
    print("{\n" + ",\n".join(rows) + "\n}")
