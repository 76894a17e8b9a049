import pytest

from tests.support.product import Atomburn


@pytest.fixture
def atomburn(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    product = Atomburn(tmp_path)
    yield product
    for daemon in product.daemons:
        daemon.process.kill()
        daemon.process.wait()
        print(daemon.log.read_text()[-4000:])
