"""What a column's name suggests that it holds."""

import re

MONEY = re.compile(
    r"amount|price|cost|total|revenue|fee|tax|discount|balance|paid|salary|value|spend|sales|profit|margin|freight",
    re.I,
)
LABEL = re.compile(r"name|title|descr|comment|note|mail|address|phone|url", re.I)

IDENTIFIER = re.compile(
    r"(?i:(^|[_ ])(id|key|code|no|nr|sku|uuid|guid|zip|number)$|^id[_ ]"
    r"|[a-z]{4}(?<!pa)(?<!val)(?<!br)id$)|[a-z](Id|ID)$"
)

NOT_A_MEASURE = re.compile(r"(^|_)(year|month|week|quarter|day|phone|postcode|lat|lon|lng|version)$", re.I)
NOT_AN_ARRIVAL = re.compile(r"birth|dob|due|expir|(^|_)(end|to|until)(_|$)|end_?date|cancel|delet|closed", re.I)
TOUCHED = re.compile(r"updat|modif|sync|load", re.I)

RATE = re.compile(r"(^|_)(rate|ratio|pct|percent|percentage|share|avg|average|mean|median|score)(_|$)", re.I)
"""A figure whose total means nothing."""

CATEGORY = re.compile(r"(^|_)(status|state|type|kind|category|class|level|flag|priority)$|^(is|has)_", re.I)

PERSONAL = re.compile(r"birth|(^|_)(dob|born|lat|lon|lng)(_|$)|latitude|longitude|phone|post_?code|postal|zip", re.I)
"""A date or a number that says whose it is."""

COUNTED = re.compile(
    r"(^|_)(n|count|rows|records|occurrences|qty|quantity|index|consumption|usage|volume|observed|expected|found|"
    r"difference|delivery|line)(_|$)",
    re.I,
)
