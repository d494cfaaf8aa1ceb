"""A corruption from its unseen start to its correction, and an override from its grant to its end."""

import pytest

from builds import Warehouse
from ledger_story import tell_the_story


@pytest.mark.long
def test_the_whole_story(tmp_path):
    """Before each merge, it runs on PostgreSQL."""
    tell_the_story(Warehouse.new(tmp_path))
