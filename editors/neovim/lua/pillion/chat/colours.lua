-- Colours a block of the transcript. Only blocks that come on screen get here.
local syntax = require("pillion.syntax")

local M = {}

local namespace = vim.api.nvim_create_namespace("pillion.chat")

-- The rest of a longer block, such as a page, has no syntax colours.
local MAX_SYNTAX_LINES = 600

---@type table<string, string> the filetype for each word that has followed a code fence
local filetypes = { markdown_inline = "markdown_inline", [""] = "" }

---@param entry pillion.Entry
---@param first integer
---@return pillion.Spans
local function syntax_of(entry, first)
  local name = entry.drawing.filetype
  if not name or first > MAX_SYNTAX_LINES then
    return {}
  end
  filetypes[name] = filetypes[name] or vim.filetype.match({ filename = "code." .. name }) or name:lower()
  local source = {}
  for i = 1, math.min(#entry.lines, MAX_SYNTAX_LINES) do
    source[i] = type(entry.lines[i]) == "string" and entry.lines[i] or ""
  end
  return syntax.spans(source, filetypes[name], first)
end

---@param line pillion.Line
---@param is_prose boolean
---@return pillion.Span[]
local function own_spans(line, is_prose)
  if type(line) == "string" then
    return is_prose and line:find("^#+ ") and { { from = 0, to = #line, group = "PillionTitle" } } or {}
  end
  local spans, from = {}, 0
  for _, chunk in ipairs(line) do
    if chunk[2] then
      table.insert(spans, { from = from, to = from + #chunk[1], group = chunk[2] })
    end
    from = from + #chunk[1]
  end
  return spans
end

---@param buf integer
---@param first integer a row, from 0
---@param last integer exclusive
function M.clear(buf, first, last)
  if last > first then
    vim.api.nvim_buf_clear_namespace(buf, namespace, first, last)
  end
end

---Colours the lines of an entry that have no colours yet.
---@param buf integer
---@param entry pillion.Entry
function M.paint(buf, entry)
  if entry.painted == #entry.lines then
    return
  end
  local is_prose = entry.drawing.filetype == "markdown_inline"
  -- A later line of a paragraph may close an emphasis that began above.
  local first = is_prose and 1 or entry.painted + 1
  M.clear(buf, entry.row + first - 1, entry.row + #entry.lines)
  local coloured = syntax_of(entry, first)
  for i = first, #entry.lines do
    local row = entry.row + i - 1
    for _, span in ipairs(vim.list_extend(own_spans(entry.lines[i], is_prose), coloured[i] or {})) do
      local hidden = is_prose and span.hidden and "" or nil
      local mark = { end_col = span.to, hl_group = span.group, conceal = hidden, strict = false }
      vim.api.nvim_buf_set_extmark(buf, namespace, row, span.from, mark)
    end
    if entry.drawing.background and i > entry.gap then
      vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, { line_hl_group = entry.drawing.background })
    end
  end
  entry.painted = #entry.lines
end

return M
