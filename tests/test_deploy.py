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
