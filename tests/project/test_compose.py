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


def read_with(folder, secrets, file="docker-compose.yml"):
    program = shutil.which("docker-compose") or missing("docker-compose is not installed")
    shutil.copy(Path(__file__).parents[2] / file, folder / "docker-compose.yml")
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


def test_one_container_fills_the_new_volumes_and_the_others_wait_for_it(services):
    for role in ("gateway", "worker"):
        assert all(volume["volume"]["nocopy"] for volume in services[role]["volumes"])
        assert services[role]["depends_on"]["scheduler"]["condition"] == "service_healthy"
    assert "nocopy" not in str(services["scheduler"]["volumes"])


@pytest.mark.parametrize("file", ["docker-compose.yml", "docker-compose.single.yml"])
def test_a_container_has_the_operators_time_zone_and_a_way_to_the_host(tmp_path, file):
    read = read_with(tmp_path, {**SECRETS, "TZ": "Asia/Bangkok"}, file)

    ours = [each for each in yaml.safe_load(read.stdout)["services"].values() if "build" in each]
    assert {each["environment"]["TZ"] for each in ours} == {"Asia/Bangkok"}
    assert all("host-gateway" in str(each["extra_hosts"]) for each in ours)


def test_the_single_container_needs_no_server_and_no_password(tmp_path):
    read = read_with(tmp_path, {}, "docker-compose.single.yml")

    assert list(yaml.safe_load(read.stdout)["services"]) == ["dreamkin"]
