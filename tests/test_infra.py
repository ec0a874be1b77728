from pathlib import Path

import yaml


def test_one_compose_service_builds_the_image_that_the_others_use():
    compose = Path(__file__).parent.parent / "infra/compose.yaml"
    services = yaml.safe_load(compose.read_text())["services"].values()
    ours = [service for service in services if service["image"] == "corrocast"]
    assert ["build" in service for service in ours].count(True) == 1
    assert all(service["pull_policy"] == "never" for service in ours if "build" not in service)
