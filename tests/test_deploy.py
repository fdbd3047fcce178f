from pathlib import Path

import kubernetes_validate
import pytest
import yaml

RESOURCES = list(yaml.safe_load_all((Path(__file__).parents[1] / "deploy/kubernetes/dragoman.yaml").read_text()))


@pytest.mark.parametrize("resource", RESOURCES, ids=lambda resource: resource["kind"])
def test_kubernetes_manifests_fit_their_schemas(resource):
    kubernetes_validate.validate(resource, "1.33", strict=True)
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(resource | {"spec": resource["spec"] | {"misspelt": 1}}, "1.33", strict=True)


def test_no_pod_starts_without_its_keys():
    (deployment,) = (resource for resource in RESOURCES if resource["kind"] == "Deployment")
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    (keys,) = (variable for variable in container["env"] if variable["name"] == "DRAGOMAN_API_KEY")
    assert not keys["valueFrom"]["secretKeyRef"].get("optional")
