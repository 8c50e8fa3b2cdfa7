import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import pytest
import tensorflow as tf
from hypothesis import HealthCheck, settings

settings.register_profile(
    "tfinst", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("tfinst")

# For the collective op. This must come before TensorFlow initialises its devices.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
tf.get_logger().setLevel("ERROR")


@pytest.fixture
def graph():
    with tf.Graph().as_default() as default:
        yield default


@pytest.fixture
def version_1_flow():
    tf.compat.v1.disable_control_flow_v2()
    yield
    tf.compat.v1.enable_control_flow_v2()


@pytest.fixture(scope="session")
def mypy_cache(tmp_path_factory):
    """A flag that spares each run of mypy the reading of TensorFlow's stubs."""
    return f"--cache-dir={tmp_path_factory.mktemp('mypy')}"
