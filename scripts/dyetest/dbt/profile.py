"""Finding the user's target without loading its adapter, which may not be installed."""

import os
from typing import Any

from dbt.config.profile import Profile, read_profile
from dbt.config.project import load_raw_project
from dbt.config.renderer import ProfileRenderer
from dbt_common.context import set_invocation_context
from dbt_common.exceptions import DbtBaseException

from dyetest.common.errors import ConfigError, gist, unknown
from dyetest.common.options import DbtOptions
from dyetest.dbt.target import Target


def read_target(options: DbtOptions) -> Target:
    set_invocation_context(os.environ)
    file = options.profiles_dir / "profiles.yml"
    renderer = ProfileRenderer(options.vars)
    try:
        name = options.profile or renderer.render_value(load_raw_project(str(options.project_dir)).get("profile"))
    except DbtBaseException as error:
        raise ConfigError(f"{options.project_dir / 'dbt_project.yml'}: {gist(error)}") from None
    if not name:
        raise ConfigError(f"{options.project_dir / 'dbt_project.yml'} names no `profile`. Add one.")
    profiles = _read(options)
    if not isinstance(profiles.get(name), dict):
        known = set(map(str, profiles)) - {"config"}
        raise ConfigError(f"{file}: {unknown('profile', name, known)} --profiles-dir names another folder.")
    outputs = profiles[name].get("outputs") or {}
    try:
        chosen = options.target or renderer.render_value(profiles[name].get("target", "default"))
        if chosen not in outputs:
            raise ConfigError(f"{file}: {unknown('target', str(chosen), map(str, outputs))}")
        _, rendered = Profile.render_profile(profiles[name], name, chosen, renderer)
    except DbtBaseException as error:
        raise ConfigError(f"{file}: {gist(error)}") from None
    target = Target(name, chosen, outputs[chosen], rendered, profiles.get("config"), options.project_dir)
    target.check_installed()
    return target


def _read(options: DbtOptions) -> dict[str, Any]:
    try:
        profiles = read_profile(str(options.profiles_dir))
    except (DbtBaseException, UnicodeError):
        profiles = None
    if not isinstance(profiles, dict):
        # dbt's own message quotes the lines around the mistake, passwords and all.
        raise ConfigError(
            f"{options.profiles_dir / 'profiles.yml'} is empty or not valid YAML. `dbt debug` shows where."
        )
    return profiles
