"""The BentoML services that the prediction service is measured beside."""

import bentoml

UNLOGGED = {"logging": {"access": {"enabled": False}}}


@bentoml.service(**UNLOGGED)
class Empty:
    """In its fastest stock form: asynchronous, without the access log."""

    @bentoml.api
    async def ask(self) -> dict[str, float]:
        return {}


@bentoml.service(**UNLOGGED)
class KerasPredict:
    """A small dense network. Its weights do not bear on its speed, so it is not trained."""

    def __init__(self) -> None:
        import keras

        hidden = [keras.layers.Dense(32, activation="relu") for _ in range(2)]
        self.model = keras.Sequential([keras.Input((5,)), *hidden, keras.layers.Dense(1)])

    @bentoml.api
    def ask(self, row: list[float]) -> dict[str, float]:
        import numpy as np

        return {"rate": float(self.model.predict(np.array([row]), verbose=0)[0, 0])}
