"""The papers' four networks share this training code, whether as published or sized to the data.

Only `build` and `compiled_loop` import TensorFlow, and they are loaded by the first fit.
"""

import os

# TensorFlow reads these as it loads.
ENVIRONMENT = {
    # Thread pools cost more than they give to networks this small, and one thread adds numbers in
    # the same order however many cores there are.
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    # Left unset, this is announced on the terminal of some machines whatever the log level.
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "TF_CPP_MIN_LOG_LEVEL": "3",
}
os.environ["KERAS_BACKEND"] = "tensorflow"
for _name, _value in ENVIRONMENT.items():
    os.environ.setdefault(_name, _value)
