"""What the systems built on GPT-2 share: serialising, packed training and fast greedy decoding."""
