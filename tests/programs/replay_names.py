"""Names in every sort of scope, and no graph."""

shadowed = "global"
level = "module"


def outer(limit):
    shared, unshared = [limit], "outer only"

    def inner(extra):
        return shared[0] + extra  # inner

    shadowed = inner(1)  # before it is set
    return shadowed, unshared


class Box:
    level = "class"
    size = len(level)  # class body


def count():
    for index in range(6):
        item = {"even": index} if index % 2 == 0 else {}
        item.clear()  # loop


def unused():
    return None  # never


outer(3)
count()
level = "last"
