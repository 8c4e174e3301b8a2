"""llama.cpp and Ollama on loopback. `servers.py` runs them with the models of `tiny_models.py`."""
