"""A warehouse's vars and target, read without dbt, whose start takes longer than most loads."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.options import DbtOptions
from dyetest.common.yaml_files import read_yaml

_UNSET: Any = object()


def env_var(name: str, default: Any = _UNSET) -> Any:
    if name not in os.environ and default is _UNSET:
        raise ConfigError(f"The environment variable {name} is not set.")
    return os.environ.get(name, default)


def render(value: Any, origin: object, **names: Any) -> Any:
    """Renders the Jinja in a value from a YAML file. An error never quotes the value, which may be a secret."""
    if isinstance(value, dict):
        return {key: render(item, origin, **names) for key, item in value.items()}
    if isinstance(value, list):
        return [render(item, origin, **names) for item in value]
    if not isinstance(value, str) or not ("{{" in value or "{%" in value):
        return value
    environment = SandboxedEnvironment(undefined=jinja2.StrictUndefined)
    environment.filters.update(dict.fromkeys(("as_bool", "as_native", "as_number", "as_text"), lambda same: same))
    try:
        if value.startswith("{{") and value.endswith("}}") and value.count("{{") == 1:
            # A lone expression keeps its type, so that a var can be a list.
            result = environment.compile_expression(value[2:-2].strip("-"), False)(env_var=env_var, **names)
            return str(result) if isinstance(result, jinja2.Undefined) else result
        return environment.from_string(value).render(env_var=env_var, **names)
    except (jinja2.TemplateError, ConfigError) as error:
        raise ConfigError(f"{origin}: {error}") from None


def read_dbt_yaml(path: Path) -> dict[str, Any]:
    content = read_yaml(path, as_dbt=True)
    return content if isinstance(content, dict) else {}


@dataclass(frozen=True)
class MeterProject:
    options: DbtOptions

    @property
    def file(self) -> Path:
        return self.options.project_dir / "dbt_project.yml"

    @cached_property
    def _content(self) -> dict[str, Any]:
        return read_dbt_yaml(self.file)

    def var(self, name: str, default: Any = None) -> Any:
        declared = self._content.get("vars") or {}
        chosen = {**declared, **(declared.get(self._content.get("name")) or {}), **self.options.vars}
        return render(chosen.get(name, default), self.file, var=self.var)

    @cached_property
    def target(self) -> dict[str, Any]:
        """The chosen output of the profile, rendered, with `name` and `profile_name` as dbt's `target` has them."""
        file = self.options.profiles_dir / "profiles.yml"
        try:
            profiles = read_dbt_yaml(file)
        except ConfigError:
            # The parser's message may quote a password.
            raise ConfigError(f"{file} is not valid YAML. `dbt debug` shows where.") from None
        name = self.options.profile or render(self._content.get("profile"), self.file, var=self.var)
        if not isinstance(profiles.get(name), dict):
            raise ConfigError(f"{file}: {unknown('profile', str(name), map(str, profiles))}")
        outputs = profiles[name].get("outputs") or {}
        chosen = self.options.target or render(profiles[name].get("target", "default"), file, var=self.var)
        if not isinstance(outputs.get(chosen), dict):
            raise ConfigError(f"{file}: {unknown('target', str(chosen), map(str, outputs))}")
        return {**render(outputs[chosen], file, var=self.var), "name": chosen, "profile_name": name}
