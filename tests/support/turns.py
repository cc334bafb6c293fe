"""Short ways to write a scripted model's turns."""

DONE = ("done", {"output": "Finished.", "success": True})


def click(name, role=None, beside=""):
    return lambda seen: ("click", {"target": seen.ref(name, role, beside=beside)})


def fill(name, value, beside=""):
    return lambda seen: (
        "fill",
        {"target": seen.ref(name, beside=beside), "value": value(seen) if callable(value) else value},
    )


def select(name, option):
    return lambda seen: ("select", {"target": seen.ref(name, "combobox"), "option": option})


def done(output):
    return lambda seen: ("done", {"output": output(seen) if callable(output) else output, "success": True})
