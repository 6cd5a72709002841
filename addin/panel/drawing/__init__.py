"""The diagram of a chain and the call tree, as shapes that the page shows and saves as pictures."""
