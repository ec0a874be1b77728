"""The papers' four networks, as published or sized to the data.

Only `build` and `loop` import TensorFlow, and they are loaded by the first fit.
"""

import os

# TensorFlow reads these as it loads. Its thread pools cost more than they give to networks this
# small, and one thread adds numbers in the same order however many cores there are.
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")
# Left unset, this is announced on the terminal whatever the log level.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
