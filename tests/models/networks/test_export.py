import numpy as np
import onnx
import onnxruntime
import pytest

from tests.support.networks import FAMILIES, briefly, sample_for

LARGEST = [("lstm", "paper_primary", 3), ("cnn_lstm", "paper", 5), ("cnn_lstm", "paper", 1)]
CASES = [
    *((name, None, columns) for name in FAMILIES for columns in (3, 1)),
    *((name, "paper_primary", 3) for name in ("dense", "cnn")),
    *((name, "paper_secondary", 3) for name in ("dense", "cnn", "lstm")),
    *(pytest.param(*case, marks=pytest.mark.acceptance) for case in LARGEST),
]


@pytest.mark.parametrize(("name", "preset", "columns"), CASES)
def test_onnx_gives_what_keras_does(name, preset, columns):
    data = sample_for(name, 40, columns, preset=preset)
    epochs = {"dense": 100, "cnn_lstm": 20}.get(name, 3)
    fitted = briefly(name, data, epochs) if preset else FAMILIES[name].fit(data)
    exported = fitted.export()
    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported)
    (feed,) = session.get_inputs()
    unseen = sample_for(name, 50, columns, seed=1).x
    assert fitted.predict(unseen).std(axis=0).min() > 1e-3
    for x in (unseen, unseen[:1], 5 * unseen):
        (answer,) = session.run(None, {feed.name: x})
        np.testing.assert_allclose(answer, fitted.predict(x), atol=1e-4)
    assert np.isfinite(session.run(None, {feed.name: unseen * np.float32(1e30)})[0]).all()
