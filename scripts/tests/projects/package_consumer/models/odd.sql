select *
from (values
    ('2026-03-01', '2026-03-01 22:10', 3, 4, {{ dyetest.quoted("O'Neill") }}),
    ('2026-03-02', '2026-03-01 23:59', 3, null, {{ dyetest.quoted("O'Neill") }}),
    ('2026-03-16', '2026-03-02 01:00', 3, 5, null),
    ('2099-01-01', '2026-03-02 01:30', 3, 5, null),
    ('soon', '2026-03-02 01:45', 3, 5, null)
) as odd (day, moment, a, b, owner)
