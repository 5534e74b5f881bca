"""docker-compose.yml, as `docker-compose config` reads it. That needs no Docker engine."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from dreamkin_bot.config.files import load_settings
from tests.support.servers import missing

SECRETS = {"POSTGRES_PASSWORD": "first1", "REDIS_PASSWORD": "second2", "QDRANT_API_KEY": "third3"}
SERVERS = ("postgres", "redis", "qdrant")
ROLES = ("gateway", "scheduler", "worker")


def read_with(folder, secrets):
    program = shutil.which("docker-compose") or missing("docker-compose is not installed")
    shutil.copy(Path(__file__).parents[2] / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in secrets.items()))
    bare = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return subprocess.run([program, "config"], cwd=folder, env=bare, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    read = read_with(tmp_path_factory.mktemp("compose"), SECRETS)
    assert read.returncode == 0, read.stderr
    return yaml.safe_load(read.stdout)["services"]


@pytest.mark.parametrize("secret", SECRETS)
def test_no_password_has_a_default(tmp_path, secret):
    read = read_with(tmp_path, {**SECRETS, secret: ""})

    assert read.returncode != 0
    assert "set it in .env" in read.stderr


def test_every_service_has_a_health_check_and_a_volume_and_publishes_no_port(services):
    assert set(services) == {*SERVERS, *ROLES}
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert service["volumes"]
        assert not {"ports", "network_mode"} & set(service)


def test_the_servers_are_pinned_and_private(services):
    postgres, redis, qdrant = (services[name] for name in SERVERS)

    assert all(re.search(r":v?\d+\.\d+", services[name]["image"]) for name in SERVERS)
    assert postgres["environment"]["POSTGRES_PASSWORD"] == "first1"
    assert "--save  --appendonly no --requirepass second2" in " ".join(redis["command"])
    assert qdrant["environment"] == {
        "QDRANT__SERVICE__API_KEY": "third3",
        "QDRANT__TELEMETRY_DISABLED": "true",
    }


@pytest.mark.parametrize("role", ROLES)
def test_each_role_is_given_settings_that_dreamkin_understands(services, role, home, monkeypatch):
    for name, value in services[role]["environment"].items():
        monkeypatch.setenv(name, value)

    settings = load_settings(home)

    assert services[role]["command"] == ["run", "--role", role]
    assert ":first1@postgres:" in settings.database.url.get_secret_value()
    assert ":second2@redis:" in settings.work.redis_url.get_secret_value()
    assert settings.qdrant.api_key.get_secret_value() == "third3"
    assert str(settings.monitoring.port) in services[role]["healthcheck"]["test"][-1]


def test_every_service_comes_back_after_a_reboot(services):
    assert {service["restart"] for service in services.values()} == {"unless-stopped"}
