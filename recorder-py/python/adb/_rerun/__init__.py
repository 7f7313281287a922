"""Reruns: today's code, with the answers of models, tools, retrievers and embeddings served from a trace.

| Layer | Modules |
|---|---|
| Ways in | `process` for the command, and `block` for Python. Both keep a `state.Rerun`. |
| Stepping into calls | `seams` and `interception` lead to `models`, `tools`, `lookups` and `forks`; `sdks` refuses. |
| What else a tool does | `interrupts`, `effects` and `message_ids` |
| Deciding | `desk` has `matching` find a recorded call for one of `requests`, or `drift` say why there is none. |
| Comparing | `outlines` of live values, `recorded_outlines` of a trace's, their `secrets`, and `places` |
| Reading a trace | `shelf`, `catalog` and `answers`; `objects` rebuilds, with the rest. |

Only the ways in and `state` are loaded before LangChain is, so only they must be careful of what they import.
"""
