"""What a debugger needs in the program's process, beyond the recorder's halts.

| Module | Job |
|---|---|
| `process` | Setting up a program that `adb run` or `adb attach` has started |
| `streams` | Its standard input and output |
| `acts`, `writes` | `eval` and `set` |
| `__main__`, `graphs` | Finding the graph to chat with |
| `chat`, `inputs` | The turns of that chat |
"""
