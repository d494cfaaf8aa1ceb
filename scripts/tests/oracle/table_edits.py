"""Each kind of fault in docs/configuration.md, as statements that edit a copy of the input.

The copy is the table `edited`. Beside the input's columns it has `_row`, the clean row that it came from (NULL if
none), `_place`, its place in the table, and `_chosen`.
"""

import re

import field_edits

BOOKKEEPING = ("_row", "_place", "_chosen")
LOSSES = ("drop_rows", "drop_partition", "drop_period", "late_rows", "empty_load", "stale")


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def text(value):
    return "'" + str(value).replace("'", "''") + "'"


def types_of(db, relation):
    described = db.execute(f"describe select * from {relation}").fetchall()
    return {name: kind for name, kind, *_ in described if name not in BOOKKEEPING}


def general_type(kind):
    patterns = {"number": r"U?[A-Z]*INT(EGER)?|DECIMAL.*\)|FLOAT|DOUBLE", "date": r"DATE|TIMESTAMP[\w ]*"}
    patterns["text"] = r"VARCHAR|UUID|ENUM.*\)"
    return next((name for name, pattern in patterns.items() if re.fullmatch(pattern, kind)), kind)


def edit(db, relation, name, fault):
    """Makes the tables `original` and `edited` from `relation`, which a fault's `where` may call `name`."""
    db.execute(f"create temp table original as select *, row_number() over () as _row from {relation}")
    fields = _open_fields(db, fault)
    chosen = f"({fault.get('where', 'true')}\n)"
    if fault["kind"] == "stale" and "period" in fault:
        chosen += f" and {quoted(fault['period'])} = (select max({quoted(fault['period'])}) from original)"
    fault, typed = _open_text(db, fault)
    db.execute(
        f"create temp table edited as with {quoted(name)} as (from original) "
        f"select *, _row as _place, ({chosen}) is true as _chosen from {quoted(name)}"
    )
    if fault.get("column") in fields and fault["kind"] in ("rename_column", "drop_column", "retype"):
        holder = quoted(field_edits.split(fault["column"])[0])
        arguments = ", ".join(text(fault.get(key)) for key in ("column", "kind", "to"))
        db.execute(f"update edited set {holder} = field_reshape({holder}, {arguments}) where _chosen")
        fields = dict.fromkeys(fields)
    else:
        _Edit(db, fault).apply()
    for column, back in (typed | fields).items():
        if back:
            holder, read, written = back
            is_new = f"{quoted(column)} is distinct from try_cast({read} as {types_of(db, 'edited')[column]})"
            db.execute(f"update edited set {holder} = {written} where {is_new}")
        db.execute(f"alter table edited drop {quoted(column)}; alter table original drop {quoted(column)}")


def _add_column(db, name, value):
    columns = f"* exclude (_row), {value} as {quoted(name)}, _row"
    db.execute(f"create or replace temp table original as select {columns} from original")


def _open_fields(db, fault):
    """By each field that the fault names: its column, how it is read from that, and the column with its new value."""
    types, opened = types_of(db, "original"), {}
    named = [*(fault.get(key, "") for key in ("column", "other", "period")), *fault.get("also", [])]
    for name in dict.fromkeys([*named, *re.findall(r'"([^"]+)"', fault.get("where", ""))]):
        column, path = field_edits.split(name)
        if path and column in types and name not in types:
            if not opened:
                field_edits.teach(db)
            is_text = types[column] in ("VARCHAR", "JSON")
            document = f"{quoted(column)}::varchar" if is_text else f"to_json({quoted(column)})::varchar"
            value = f"field_read({document}, {text(name)})::json"
            (kind,) = db.execute(f"select max(json_type({value})) from original").fetchone()
            read = f"({value} ->> '$')"
            _add_column(db, name, f"{read}::{kind.removeprefix('U')}")
            written = f"field_write({document}, {text(name)}, to_json({quoted(name)})::varchar)::json"
            opened[name] = quoted(column), read, f"{written}::{types[column]}"
    return opened


def _open_text(db, fault):
    """The fault on a typed copy of the text that it computes with, and the same of that copy as of a field."""
    key = {"lose_precision": "column", "resend_changed": "column", "running_total": "column", "replay_rows": "period"}
    name = fault.get(key.get(fault["kind"]))
    for kind in ("bigint", "double", "date", "timestamp") if types_of(db, "original").get(name) == "VARCHAR" else ():
        value = f"try_cast({quoted(name)} as {kind})"
        fits = f"{value} is not null" if kind in ("double", "timestamp") else f"{value}::varchar = {quoted(name)}"
        if db.execute(f"select bool_and(({fits}) is true or {quoted(name)} is null) from original").fetchone()[0]:
            _add_column(db, "_typed", value)
            return fault | {key[fault["kind"]]: "_typed"}, {"_typed": (quoted(name), value, "_typed::varchar")}
    return fault, {}


class _Edit:
    def __init__(self, db, fault):
        self.db, self.fault = db, fault
        self.types = {name.lower(): kind for name, kind in types_of(db, "edited").items()}
        self.column = quoted(fault.get("column", ""))
        self.type = self.types.get(fault.get("column", "").lower())
        self.is_every_row = not self.one("select count(*) from edited where not _chosen")

    def one(self, query):
        return self.db.execute(query).fetchone()[0]

    def apply(self):
        kind, run = self.fault["kind"], self.db.execute
        if kind in LOSSES:
            run("delete from edited where _chosen")
        elif kind == "duplicate_rows":
            self.send_again()
        elif kind == "sql":
            self.own_sql()
        elif kind == "replay_rows":
            self.replay()
        elif kind == "repeat_header":
            names = list(types_of(self.db, "edited"))
            for name in names:
                run(f"alter table edited alter {quoted(name)} type varchar")
            run(f"insert into edited select {', '.join(map(text, names))}, null, max(_place) + 1, true from edited")
        elif kind == "shift_columns":
            names = list(types_of(self.db, "edited"))
            moved = names[names.index(self.fault["column"]) :]
            for name, value in zip(moved, [f"null::{self.type}", *map(quoted, moved)], strict=False):
                self.set(name, value)
        elif kind == "swap_columns":
            one, other = self.fault["column"], self.fault["other"]
            self.set(one, quoted(other))
            self.set(other, quoted(one))
        elif kind == "rename_column" and self.is_every_row:
            run(f"alter table edited rename {self.column} to {quoted(self.fault['to'])}")
        elif kind == "rename_column":
            run(f"alter table edited add {quoted(self.fault['to'])} {self.type}")
            run(f"update edited set {quoted(self.fault['to'])} = {self.column}, {self.column} = null where _chosen")
        elif kind == "drop_column" and self.is_every_row:
            run(f"alter table edited drop {self.column}")
        elif kind == "retype":
            self.retype()
        elif kind == "resend_changed" or self.fault.get("resend"):
            self.send_again()
            self.set(self.fault["column"], self.new_value())
            run(
                f"delete from edited using original where _chosen and edited._row = original._row and "
                f"edited.{self.column} is not distinct from cast(original.{self.column} as {self.type_now()})"
            )
        else:
            for name in [self.fault["column"], *self.fault.get("also", [])]:
                self.set(name, _Edit(self.db, self.fault | {"column": name}).new_value())

    def replay(self):
        period = quoted(self.fault["period"])
        has_hours = self.types[self.fault["period"].lower()].startswith("TIMESTAMP")
        day = f"{period}::date" if has_hours else period
        first = f"(select min({day}) from edited where _chosen)"
        moved = f"{period} + interval 1 day * ({first} - {day})" if has_hours else first
        self.db.execute(
            f"insert into edited select * replace ({moved} as {period}), _row + (select count(*) from original), false "
            f"from original where {day} = (select max({day}) from original where {day} < {first})"
        )
        self.db.execute("delete from edited where _chosen")

    def type_now(self):
        return self.one(f"select typeof(any_value({self.column})) from edited")

    def send_again(self):
        """The copies come last, and are now the chosen rows."""
        last = self.one("select count(*) from original")
        self.db.execute(f"insert into edited select * replace (_place + {last} as _place) from edited where _chosen")
        self.db.execute(f"update edited set _chosen = _place > {last}")

    def set(self, name, value):
        """Widens the column first, if a new value needs it."""
        column, own = quoted(name), self.types[name.lower()]
        self.db.execute(
            f"create or replace temp table fresh as from (select _row, {value} as v from original) "
            "where _row in (select _row from edited where _chosen)"
        )
        self.db.execute(f"alter table edited alter {column} type {self.type_that_holds(own)}")
        self.db.execute(f"update edited set {column} = fresh.v from fresh where _chosen and edited._row = fresh._row")

    def type_that_holds(self, own):
        brought = types_of(self.db, "fresh")["v"]
        is_alike = general_type(own) == general_type(brought) != "text"
        wider = []
        if is_alike and own.startswith("DECIMAL"):
            wider = [re.sub(r"\(\d+", "(38", own), "DOUBLE"]
        elif is_alike and general_type(own) == "number":
            wider = [] if own in ("FLOAT", "DOUBLE") else ["BIGINT", "HUGEINT", "DOUBLE"]
        elif is_alike:
            wider = ["TIMESTAMP"]
        shown_as = brought if is_alike else "varchar"
        for kind in [own, *wider]:
            lost = f"try_cast(try_cast(v as {kind}) as {shown_as}) is distinct from cast(v as {shown_as})"
            if not self.one(f"select count(*) from fresh where {lost}"):
                return kind
        return [own, *wider][-1] if is_alike else "VARCHAR"

    def retype(self):
        new = self.one(f"select typeof(cast(null as {self.fault['to']}))")
        if not self.is_every_row and general_type(new) != general_type(self.type):
            whole = "VARCHAR"
        else:
            whole = new if self.is_every_row else self.one(f"select typeof([null::{new}, null::{self.type}][1])")
        value = f"if(_chosen, {self.column}::{new}::{whole}, {self.column}::{whole})"
        self.db.execute(f"alter table edited alter {self.column} type {whole} using {value}")

    def own_sql(self):
        sql = re.sub(r"\{\{\s*(input|this)\s*\}\}|\{input\}", "input", self.fault["sql"]).strip().rstrip(";")
        columns = f"* exclude ({', '.join(BOOKKEEPING)})"
        self.db.execute(f"create temp table input as select {columns} from edited where _chosen order by _place")
        if self.db.extract_statements(sql)[0].type.name != "SELECT":
            self.db.execute(sql)
            sql = "from input"
        place = self.one("select coalesce(min(_place), 0) from edited where _chosen")
        rest = "" if self.is_every_row else "from edited where not _chosen union all by name"
        self.db.execute(
            f"create or replace temp table edited as {rest} "
            f"select *, null::bigint as _row, {place} as _place, true as _chosen from ({sql}\n)"
        )

    def new_value(self):
        fault, old, own, general = self.fault, self.column, self.type, general_type(self.type)
        written = f"({old}::varchar)"
        match fault["kind"]:
            case "set_null" | "drop_column":
                return f"null::{own}"
            case "set_default":
                usual = {"number": 0, "text": "", "date": "1900-01-01", "BOOLEAN": "false"}
                return self.constant(fault.get("value", usual.get(general)))
            case "set_constant":
                return self.constant(fault["value"])
            case "copy_column":
                return quoted(fault["other"])
            case "rename_entity":
                return f"if({old} is null, null, {text(fault['to'])})" if "to" in fault else f"{written} || ' (new)'"
            case "shift_date" if general == "text":
                day = f"try_cast({old}[:10] as date) + {fault['days']}"
                return f"coalesce(({day})::varchar || {old}[11:], {old})"
            case "shift_date":
                return f"({old} + interval 1 day * {fault['days']})::{own}"
            case "reformat_time":
                return f"coalesce({self.in_another_format()}, {written})"
            case "scale" if "digits" in fault:
                return f"round({self.multiplied(fault['factor'])}, {fault['digits']})"
            case "new_category":
                return self.constant(fault.get("value", "unheard_of"))
            case "scale" | "flip_sign":
                return self.multiplied(fault.get("factor", -1))
            case "lose_precision":
                return f"{old}::date::{own}" if general == "date" else f"round({old}, {fault.get('digits', 0)})"
            case "freeze":
                entity = f"partition by {quoted(fault['entity'])}" if "entity" in fault else ""
                window = f"({entity} order by {quoted(fault['period'])}, _row)"
                return f"if(row_number() over {window} = 1, {old}, lag({old}) over {window})"
            case "displace" | "reuse_key":
                return f"if(_row = 1, {old}, lag({old}) over (order by _row))"
            case "stuck_value":
                return f"(select {old} from original where {old} is not null order by _row desc limit 1)"
            case "miss_deletes":
                return f"null::{own}" if general in ("date", "text") else f"if({old} is null, null, 0)::{own}"
            case "running_total":
                entity = f"partition by {quoted(fault['entity'])}" if "entity" in fault else ""
                return f"sum({old}) over ({entity} order by {quoted(fault['period'])}, _row)"
            case "reformat_key" if fault["to"] == "shortened":
                return f"if(length({written}) = 1, {written}, {written}[:-2])"
            case "resend_changed":
                return self.corrected()
            case "orphan" if own == "UUID":
                return f"md5({written})::uuid"
            case "orphan":
                return f"{old} || '999'" if general == "text" else f"{old} + 1000000007::hugeint"
            case "reformat_key" if fault["to"] in ("upper", "lower"):
                return f"{fault['to']}({written})"
            case "reformat_key" if fault["to"] == "prefixed":
                return f"'ID-' || {written}"
            case "reformat_key":
                zeros, instead = ("", "0") if fault["to"] == "padded" else ("0+", "")
                return rf"regexp_replace({written}, '^(\D*){zeros}(\d)', '\1{instead}\2')"
            case "respell":
                return f"if(upper({written}) = {written}, lower({written}), upper({written}))"
            case "add_whitespace":
                return f"{written} || ' '"
            case "truncate_text":
                return f"substr({written}, 1, {fault['length']})"
            case "garble_encoding":
                self.db.create_function("garbled", lambda v: v.encode().decode("latin-1"), ["VARCHAR"], "VARCHAR")
                return f"garbled({written})"
            case "shift_time":
                moment = f"try_cast({old} as timestamp)" if general == "text" else old
                return f"coalesce(({moment} + interval 1 second * {round(fault['hours'] * 3600)})::{own}, {old})"
            case "swap_day_month":
                swapped = f"{written}[:5] || {written}[9:10] || '-' || {written}[6:7] || {written}[11:]"
                return f"if(try_cast({swapped} as timestamp) is null, {old}, try_cast({swapped} as {own}))"
        raise NotImplementedError(f"The oracle does not know the kind {fault['kind']}.")

    def in_another_format(self):
        moment = f"try_cast({self.column} as timestamp)"
        if general_type(self.type) == "number":
            moment = f"make_timestamp({self.column}::bigint * if(abs({self.column}) < 1e11, 1000000, 1000))"
        if self.fault["to"] == "epoch":
            return f"floor(epoch({moment}))::bigint::varchar"
        pattern = {"month_first": "%-m/%-d/%y", "day_first": "%d/%m/%Y", "iso": "%Y-%m-%d"}[self.fault["to"]]
        if self.one(f"select bool_or(({moment})::time <> '00:00:00') from original"):
            pattern += " %H:%M:%S"
        return f"strftime({moment}, '{pattern}')"

    def constant(self, value):
        if general_type(self.type) == "number" and re.fullmatch(r"-?\d+(\.\d+)?", str(value)):
            return str(value)
        return text(value) + (f"::{self.type}" if self.one(f"select try_cast({text(value)} as {self.type})") else "")

    def multiplied(self, factor):
        if general_type(self.type) == "text":
            return f"coalesce(format('{{:.15g}}', try_cast({self.column} as double) * {factor}), {self.column})"
        if self.type in ("FLOAT", "DOUBLE"):
            return f"{self.column}::double * {factor}"
        return f"{self.column}::decimal(30, 8) * {factor}"

    def corrected(self):
        """The docs say only "a different value". A test's threshold may turn on which, so these are dyetest's."""
        old, general = self.column, general_type(self.type)
        if general == "number" and "INT" in self.type:
            return f"if(abs({old}) <= 20, {old} + 1, {old} - {old} // 10)"
        if general != "text":
            return {"number": f"{old}::double / 2 + 1", "date": f"{old} + interval 1 day"}.get(general, f"not {old}")
        low, high = f"min({old}::varchar) over ()", f"max({old}::varchar) over ()"
        return f"if({old}::varchar = {low}, if({low} = {high}, {low} || '2', {high}), {low})"
