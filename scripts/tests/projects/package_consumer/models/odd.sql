select '2026-03-01' as day, '2026-03-01 22:10' as moment, 3 as a, 4 as b, {{ dyetest.quoted("O'Neill") }} as owner
union all select '2026-03-02', '2026-03-01 23:59', 3, null, {{ dyetest.quoted("O'Neill") }}
union all select '2026-03-16', '2026-03-02 01:00', 3, 5, null
union all select '2099-01-01', '2026-03-02 01:30', 3, 5, null
union all select 'soon', '2026-03-02 01:45', 3, 5, null
