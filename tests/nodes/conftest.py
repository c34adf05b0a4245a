import pytest


@pytest.fixture
def graph():
    from graph import open_graph

    with open_graph() as opened:
        yield opened
