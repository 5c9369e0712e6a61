-- Syntax colours for text that is in no buffer of its language: a hunk's new
-- lines, and code in an answer.
local M = {}

---@class pillion.Span
---@field from integer its first byte, from 0
---@field to integer exclusive
---@field group string
---@field hidden? boolean it is markup, such as the stars around bold text

---@alias pillion.Spans table<integer, pillion.Span[]> by line, from 1; a later span lies over an earlier one

-- The rest of a longer line stays plain.
local MAX_COLUMNS = 300

---@type table<string, vim.treesitter.Query|false>
local queries = {}

---@param language string
---@return vim.treesitter.Query|false query false if the language has no parser
local function query_of(language)
  if queries[language] == nil then
    local found, query = pcall(vim.treesitter.query.get, language, "highlights")
    queries[language] = found and query or false
  end
  return queries[language]
end

---@param lines string[]
---@param language string
---@param query vim.treesitter.Query
---@param first integer
---@return pillion.Spans
local function by_treesitter(lines, language, query, first)
  local text, spans = table.concat(lines, "\n") .. "\n", {}
  local root = vim.treesitter.get_string_parser(text, language):parse()[1]:root()
  for id, node in query:iter_captures(root, text, first - 1, #lines) do
    local name = query.captures[id]
    local top, left, bottom, right = node:range()
    local is_colour = not name:find("^_") and not name:find("spell$")
    for row = math.max(top + 1, first), is_colour and math.min(bottom + 1, #lines) or 0 do
      spans[row] = spans[row] or {}
      table.insert(spans[row], {
        from = row == top + 1 and left or 0,
        to = row == bottom + 1 and right or #lines[row],
        group = ("@%s.%s"):format(name, language),
        hidden = name == "conceal",
      })
    end
  end
  return spans
end

---@type table<string, integer> a hidden buffer for each filetype, since a syntax file is slow to load
local buffers = {}

---@param row integer of the current buffer
---@param length integer
---@return pillion.Span[]
local function syntax_of_line(row, length)
  local spans, last_id = {}, 0
  for column = 1, math.min(length, MAX_COLUMNS) do
    local id = vim.fn.synID(row, column, 1)
    if id ~= 0 and id == last_id then
      spans[#spans].to = column
    elseif id ~= 0 then
      table.insert(spans, { from = column - 1, to = column, group = vim.fn.synIDattr(id, "name") })
    end
    last_id = id
  end
  return spans
end

---@param lines string[]
---@param filetype string
---@param first integer
---@return pillion.Spans
local function by_syntax_file(lines, filetype, first)
  local buf, spans = buffers[filetype], {}
  if not buf or not vim.api.nvim_buf_is_loaded(buf) then
    buf = vim.api.nvim_create_buf(false, true)
    vim.bo[buf].undolevels = -1
    vim.bo[buf].syntax = filetype
    buffers[filetype] = buf
  end
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  vim.api.nvim_buf_call(buf, function()
    for row = first, #lines do
      spans[row] = syntax_of_line(row, #lines[row])
    end
  end)
  return spans
end

---Returns the colours of lines: by Tree-sitter if it has the language, and else
---by Vim's syntax file.
---@param lines string[]
---@param filetype string
---@param first integer the lines before this one are only context
---@return pillion.Spans
function M.spans(lines, filetype, first)
  if not filetype:find("^[%w_.]+$") then
    return {}
  end
  local language = vim.treesitter.language.get_lang(filetype) or filetype
  local query = query_of(language)
  return query and by_treesitter(lines, language, query, first) or by_syntax_file(lines, filetype, first)
end

---Cuts a line into virtual text.
---@param line string
---@param spans? pillion.Span[]
---@param background string the highlight group under all of it
---@return [string, string[]][]
function M.chunks(line, spans, background)
  local group_at = {}
  for _, span in ipairs(spans or {}) do
    for byte = span.from + 1, math.min(span.to, MAX_COLUMNS) do
      group_at[byte] = span.group
    end
  end
  local chunks, start = {}, 1
  for _, byte in ipairs(vim.str_utf_pos(line:sub(1, MAX_COLUMNS + 4))) do
    if group_at[byte] ~= group_at[start] then
      table.insert(chunks, { line:sub(start, byte - 1), { background, group_at[start] } })
      start = byte
    end
  end
  table.insert(chunks, { line:sub(start), { background, group_at[start] } })
  return chunks
end

return M
