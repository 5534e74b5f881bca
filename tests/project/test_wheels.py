"""The lock must install without a compiler wherever the README says that it does."""

import ast
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_wheel_filename

ROOT = Path(__file__).parents[2]
LOCK = tomllib.loads((ROOT / "uv.lock").read_text())
PYTHONS = [minor for minor in range(8, 30) if f"3.{minor}.9" in SpecifierSet(LOCK["requires-python"])]


def linux(machine):
    glibcs = ["1", "2010", "2014", *(f"_2_{minor}" for minor in range(5, 29))]
    return "linux", "Linux", machine, [f"manylinux{glibc}_{machine}" for glibc in glibcs]


PLATFORMS = {
    "Linux on x86, glibc 2.28": linux("x86_64"),
    "Linux on ARM, glibc 2.28": linux("aarch64"),
    "macOS 14 on Apple silicon": ("darwin", "Darwin", "arm64", list(tags.mac_platforms((14, 0), "arm64"))),
    "macOS 14 on Intel": ("darwin", "Darwin", "x86_64", list(tags.mac_platforms((14, 0), "x86_64"))),
    "Windows on x86": ("win32", "Windows", "AMD64", ["win_amd64"]),
    "Windows on ARM": ("win32", "Windows", "ARM64", ["win_arm64"]),
}
UNSUPPORTED = {("macOS 14 on Intel", 14), *(("Windows on ARM", minor) for minor in PYTHONS)}


@cache
def tags_of(url):
    return parse_wheel_filename(url.rpartition("/")[2])[3]


def installed(environment):
    """The packages of the default install, by the lock's own markers."""
    found, waiting = {}, [{"name": "dreamkin"}]
    while waiting:
        wanted = waiting.pop()
        key = wanted["name"], *wanted.get("extra", ())
        if key not in found and ("marker" not in wanted or Marker(wanted["marker"]).evaluate(environment)):
            named = [each for each in LOCK["package"] if each["name"] == wanted["name"]]
            found[key] = package = next(
                p for p in named if p["version"] == wanted.get("version", p["version"])
            )
            waiting += package.get("dependencies", [])
            waiting += [each for extra in key[1:] for each in package["optional-dependencies"][extra]]
    return [package for package in found.values() if package["name"] != "dreamkin"]


def environment_of(name, minor):
    platform, system, machine, _ = PLATFORMS[name]
    return {
        "sys_platform": platform,
        "platform_system": system,
        "platform_machine": machine,
        "os_name": "nt" if platform == "win32" else "posix",
        "python_version": f"3.{minor}",
        "python_full_version": f"3.{minor}.9",
    }


@cache
def imported_libraries():
    """All that the source imports from outside, even where only one setting leads to it."""
    nodes = (
        node for file in ROOT.glob("*/dreamkin*/**/*.py") for node in ast.walk(ast.parse(file.read_bytes()))
    )
    modules = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module)
    tops = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    providers = packages_distributions()
    return {
        top: set(map(canonicalize_name, providers[top])) for top in tops if not top.startswith("dreamkin")
    }


@pytest.mark.parametrize("name", PLATFORMS)
def test_the_default_install_has_all_that_any_setting_needs(name):
    default = {package["name"] for package in installed(environment_of(name, PYTHONS[0]))}

    assert {"psycopg", "redis", "fastembed"} <= imported_libraries().keys()
    assert [module for module, providers in imported_libraries().items() if not providers & default] == []


@pytest.mark.parametrize("name", PLATFORMS)
def test_the_lock_has_wheels_just_where_the_readme_says(name):
    platform_tags = PLATFORMS[name][-1]
    for minor in PYTHONS:
        usable = {
            *tags.cpython_tags((3, minor), [f"cp3{minor}"], platform_tags),
            *tags.compatible_tags((3, minor), f"cp3{minor}", platform_tags),
        }
        lacking = [
            package["name"]
            for package in installed(environment_of(name, minor))
            if not any(tags_of(wheel["url"]) & usable for wheel in package.get("wheels", []))
        ]

        assert bool(lacking) == ((name, minor) in UNSUPPORTED), (minor, lacking)
