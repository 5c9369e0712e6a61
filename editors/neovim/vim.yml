# The global that Neovim adds, for selene.
globals:
  vim:
    any: true
