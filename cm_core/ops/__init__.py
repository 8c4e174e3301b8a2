"""The operations: everything that the product can do. Each is written once, and adapters call it through `Memory`.

The folders group the operations by subject. The modules beside them are what all operations share:

- `declaration`: the `@operation` decorator, which makes a function a method of `Memory`.
- `caller`: who is asking, and in which workspace. It is every operation's first argument.
- `reader`: the only way to read notes. It hides from an agent what is private, as `visibility` decides.
- `lookup`: finds a note by its id, or raises an error that says why it could not.
- `provider_access`: prepares a call to a remote provider, such as a language model.
"""
