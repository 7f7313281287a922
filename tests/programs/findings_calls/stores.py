"""Reads that missed a write by a slip in the namespace, and their twins that were rightly empty."""

import asyncio

from kit import ASK, expect, healthy, line_of
from langgraph.store.memory import InMemoryStore

KIND = "store-miss"


def after_saving(read, under=("memories", "ada"), thread="chat-7"):
    def remember(state, *, store):
        store.put(under, "drink", {"likes": "tea"})

    def recall(state, *, store):
        read(store)

    line_of(remember, recall, store=InMemoryStore()).invoke(ASK, {"configurable": {"thread_id": thread}})


@expect(
    (KIND, "node `recall`", "('ada', 'memories')", "node `remember`", "('memories', 'ada')", "another order"),
    also_without_lines=True,
)
def in_another_order():
    after_saving(lambda store: store.get(("ada", "memories"), "drink"))


@expect((KIND, "`search`", "('memories', 'Ada')", "case"))
def in_another_case():
    after_saving(lambda store: asyncio.run(store.asearch(("memories", "Ada"))))


@expect((KIND, "('memory',)", "spelled differently"))
def with_a_typo_in_a_prefix():
    after_saving(lambda store: store.search(("memory",)))


@expect((KIND, "('memories',)", "a part"))
def with_a_part_missing():
    after_saving(lambda store: store.get(("memories",), "drink"))


@expect((KIND, "('memories', 'ada', 'food')", "a part"))
def with_a_part_too_many():
    after_saving(lambda store: store.search(("memories", "ada", "food")))


@expect((KIND, "under 'memories'", "is a str"))
def without_the_comma():
    after_saving(lambda store: store.search("memories"))


@expect((KIND, "('memories', '42')", "shorter form"))
def with_a_bare_id():
    after_saving(lambda store: store.search(("memories", "42")), under=("memories", "user-42"))


@expect((KIND, "('memories', 'None')", "blank"))
def with_an_id_that_was_not_found():
    after_saving(lambda store: store.search(("memories", str(None))))


@expect((KIND, "('memories', 'chat-7')", "`thread_id`"))
def with_the_thread_for_the_user():
    after_saving(lambda store: store.search(("memories", "chat-7")))


@healthy
def another_user_whose_number_is_the_threads():
    after_saving(lambda store: store.search(("memories", "2")), under=("memories", "1"), thread="2")


@healthy
def rightly_empty():
    def read(store):
        assert store.get(("memories", "user-1"), "drink")
        assert store.search(("memories",))
        assert not store.get(("memories", "user-1"), "food")
        assert not store.get(("memories", "user-2"), "drink")
        assert not store.search(("memories", "user-2"))
        assert not store.search(("memories", "user-1"), filter={"likes": "gin"})
        assert not store.search(("invoices", "user-1"))

    after_saving(read, under=("memories", "user-1"))


@healthy
def read_before_its_first_write():
    def read(store):
        store.search(("memories", "ada", "food"))
        store.put(("memories", "ada", "food"), "lunch", {"likes": "soup"})

    after_saving(read)


@healthy
def deleted_since():
    def read(store):
        store.delete(("memories", "ada"), "drink")
        store.get(("ada", "memories"), "drink")

    after_saving(read)
