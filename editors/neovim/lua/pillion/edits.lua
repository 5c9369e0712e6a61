-- Applies the server's edits. In a file with mixed line endings a CR is part of
-- its line, and Neovim's own handler would strip it from new text.
local M = {}

---Returns the buffer of a change, if CRs are text in it.
---@param change table an entry of documentChanges
---@return integer? buf
local function with_mixed_endings(change)
  local buf = change.edits and vim.uri_to_bufnr(change.textDocument.uri)
  if not buf or not vim.api.nvim_buf_is_loaded(buf) or vim.bo[buf].fileformat ~= "unix" then
    return nil
  end
  local has_cr = vim.iter(vim.api.nvim_buf_get_lines(buf, 0, -1, false)):any(function(line)
    return vim.endswith(line, "\r")
  end)
  return has_cr and buf or nil
end

---@param buf integer
---@param position lsp.Position
---@param encoding string
---@return integer row, integer column in bytes
local function locate(buf, position, encoding)
  local row = math.min(position.line, vim.api.nvim_buf_line_count(buf) - 1)
  local line = vim.api.nvim_buf_get_lines(buf, row, row + 1, true)[1]
  if row < position.line then
    return row, #line
  end
  return row, vim.str_byteindex(line, encoding, position.character, false)
end

---@param buf integer
---@param edit lsp.TextEdit
---@param encoding string
local function apply_edit(buf, edit, encoding)
  local start, text = edit.range.start, edit.newText
  local first_row, first_column = locate(buf, start, encoding)
  local last_row, last_column = locate(buf, edit.range["end"], encoding)
  -- A buffer does not hold its final newline, so an edit that reaches past it
  -- is made before the newline of the line above instead.
  if edit.range["end"].line > last_row then
    if start.character == 0 and start.line > 0 then
      first_row = start.line - 1
      first_column = #vim.api.nvim_buf_get_lines(buf, first_row, first_row + 1, true)[1]
      text = "\n" .. text
    end
    text = text:gsub("\n$", "")
  end
  vim.api.nvim_buf_set_text(buf, first_row, first_column, last_row, last_column, vim.split(text, "\n"))
end

---Handles workspace/applyEdit. The server sends Neovim one file at a time.
---@type lsp.Handler
function M.apply(err, params, context)
  local change = params.edit.documentChanges[1]
  local buf = with_mixed_endings(change)
  if not buf then
    params.label = nil -- Neovim would print it, and beside another message that makes it wait for Enter
    return vim.lsp.handlers["workspace/applyEdit"](err, params, context)
  end
  if vim.lsp.util.buf_versions[buf] > change.textDocument.version then
    return { applied = false } -- the server merges what was typed, and sends it again
  end
  local encoding = vim.lsp.get_client_by_id(context.client_id).offset_encoding
  for edit in vim.iter(change.edits):rev() do
    apply_edit(buf, edit, encoding)
  end
  return { applied = true }
end

return M
