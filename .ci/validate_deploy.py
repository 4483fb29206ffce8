"""Validate the Compose, Kubernetes and systemd files, and show that each validator can refuse."""

import importlib.metadata
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import jsonschema
import yaml

DEPLOY = Path(__file__).resolve().parents[1] / "deploy"


def run(*command) -> str:
    """What a validator objects to, if anything."""
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"GRAPHS": "/"})
    return f"exit {done.returncode}: {done.stdout}{done.stderr}" if done.returncode else ""


def compose(path: Path) -> str:
    return run("docker-compose", "--profile", "client", "-f", path, "config", "-q")


def kubernetes(path: Path) -> str:
    return run(Path(sys.executable).with_name("kubernetes-validate"), "--strict", path)


def closed(schema):
    """The operator's schemas let a misspelt key pass."""
    if isinstance(schema, dict):
        schema = {key: closed(value) for key, value in schema.items()}
        if schema.get("type") == "object" and "properties" in schema:
            schema.setdefault("additionalProperties", False)
    return schema


def dask_job(path: Path) -> str:
    files = importlib.metadata.files("dask-kubernetes")
    definition = next(file for file in files if file.match("crds/daskjob.yaml"))
    schema = yaml.safe_load(definition.read_text())["spec"]["versions"][0]["schema"]
    validator = jsonschema.Draft4Validator(closed(schema["openAPIV3Schema"]["properties"]["spec"]))
    errors = validator.iter_errors(yaml.safe_load(path.read_text())["spec"])
    return "\n".join(f"{error.json_path}: {error.message}" for error in errors)


def systemd(path: Path) -> str:
    # The validator wants a service's program to exist.
    path.write_text(path.read_text().replace("/opt/dgraphon/.venv/bin/dgraphon", sys.executable))
    return run("systemd-analyze", "verify", "--recursive-errors=no", path)


# Each file, its validator, and a key to misspell.
CHECKS = [
    ("compose/compose.yaml", compose, "restart"),
    ("kubernetes/cronjob.yaml", kubernetes, "backoffLimit"),
    ("kubernetes/networkpolicy.yaml", kubernetes, "policyTypes"),
    ("kubernetes/daskjob.yaml", dask_job, "replicas"),
    ("systemd/dgraphon-nightly.service", systemd, "RestartSec"),
    ("systemd/dgraphon-nightly.timer", systemd, "Persistent"),
]

with tempfile.TemporaryDirectory() as folder:
    for name, validate, key in CHECKS:
        text, copy = (DEPLOY / name).read_text(), Path(folder, Path(name).name)
        copy.write_text(text.replace(key, f"{key}x"))
        if not validate(copy):
            sys.exit(f"The validator of {name} accepts a misspelt {key}.")
        copy.write_text(text)
        if objection := validate(copy):
            sys.exit(f"{name} is not valid: {objection}")
        print(f"{name} is valid")
