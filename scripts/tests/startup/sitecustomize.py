"""Every Python process of the tests collects garbage less often, which takes a fifth off a build of dbt's."""

import gc

gc.set_threshold(200_000, 20, 100)
