-- What goes along with the next message.
local client = require("pillion.client")
local diagnostics = require("pillion.diagnostics")
local panel = require("pillion.chat.panel")
local words = require("pillion.words")

local M = {}

local namespace = vim.api.nvim_create_namespace("pillion.context")

---@class pillion.Place
---@field buf integer
---@field first integer from 1
---@field last? integer inclusive; nil for a cursor
---@field all_diagnostics? boolean those of the whole file, and not only of these lines

---@class pillion.Context
---@field attach string[] files, folders, URLs and "diff"
---@field images string[]
---@field lines? {buf: integer, mark?: integer, all_diagnostics?: boolean} the mark follows a selection through edits
---@field without_cursor? boolean

---@type pillion.Context
M.added = { attach = {}, images = {} }

---@type string? the session and the cursor that the last message had
local last_cursor

---@return integer? buf the file that the user works in
function M.code_buffer()
  local win = panel.code_window()
  local buf = win and vim.api.nvim_win_get_buf(win)
  return buf and client.is_file(buf) and buf or nil
end

---@return string? uri by which the server knows the project
function M.project_uri()
  local buf = M.code_buffer()
  return buf and not client.is_document(buf) and vim.uri_from_bufnr(buf) or nil
end

---@param place pillion.Place
---@return table fields of a command
function M.fields(place)
  local start = { line = place.first - 1, character = 0 }
  local first, last = place.first - 1, (place.last or place.first) - 1
  if place.all_diagnostics then
    first, last = 0, math.huge
  end
  return {
    uri = vim.uri_from_bufnr(place.buf),
    range = { start = start, ["end"] = place.last and { line = place.last, character = 0 } or start },
    diagnostics = diagnostics.others(place.buf, first, last),
  }
end

---@param place pillion.Place
---@return string
function M.name(place)
  local file = vim.fs.basename(vim.api.nvim_buf_get_name(place.buf))
  return place.last and ("%s:%d-%d"):format(file, place.first, place.last) or file
end

---@return pillion.Place?
local function added_place()
  local lines = M.added.lines
  if not lines or not vim.api.nvim_buf_is_loaded(lines.buf) then
    return nil
  end
  local place = { buf = lines.buf, first = 1, all_diagnostics = lines.all_diagnostics }
  if lines.mark then
    local mark = vim.api.nvim_buf_get_extmark_by_id(lines.buf, namespace, lines.mark, { details = true })
    place.first, place.last = mark[1] + 1, math.max(mark[1], mark[3].end_row) + 1
  end
  return place
end

---@param place pillion.Place
---@return string
local function cursor_key(place)
  local conversation = require("pillion.chat").conversation
  return ("%s %d %d %d"):format(conversation.session, conversation.rewinds, place.buf, place.first)
end

---Returns the place that was added, or else the cursor, unless the last message had that.
---@return pillion.Place?
local function place_to_send()
  local added = added_place()
  if added or M.added.without_cursor or not M.project_uri() then
    return added
  end
  local cursor = { buf = M.code_buffer(), first = vim.fn.line(".", panel.code_window()) }
  return cursor_key(cursor) ~= last_cursor and cursor or nil
end

---@return string[] names of all that would be sent now
function M.names()
  local place, names = place_to_send(), {}
  if place then
    names[1] = M.name(place)
    local count = #M.fields(place).diagnostics
    names[2] = count > 0 and words.count(count, "diagnostic") or nil
  end
  vim.list_extend(names, M.added.attach)
  return vim.list_extend(names, vim.tbl_map(vim.fs.basename, M.added.images))
end

---Returns what was added as fields of pillion.ask, and starts afresh.
---@param place? pillion.Place stands in for the one that would be sent
---@return table fields
---@return fun() put_back for when the message could not be sent
function M.take(place)
  local taken, cursor_before = M.added, last_cursor
  place = place or place_to_send()
  local fields = place and M.fields(place) or {}
  fields.attach, fields.images = vim.list_slice(taken.attach), taken.images
  M.added, last_cursor = { attach = {}, images = {} }, place and cursor_key(place) or last_cursor
  return fields,
    function()
      vim.list_extend(taken.attach, M.added.attach)
      vim.list_extend(taken.images, M.added.images)
      taken.lines = M.added.lines or taken.lines
      M.added, last_cursor = taken, cursor_before
    end
end

---Sends nothing along with the next message.
function M.clear()
  M.added = { attach = {}, images = {}, without_cursor = true }
end

---A message has one place. An earlier selection becomes an @ in its text.
local function make_room()
  local place = added_place()
  if place then
    local path = vim.api.nvim_buf_get_name(place.buf)
    local name = vim.fs.relpath(client.repository(place.buf) or vim.fn.getcwd(), path) or path
    require("pillion.chat.composer").append(
      ("@%s%s "):format(name, place.last and (":%d-%d"):format(place.first, place.last) or "")
    )
  end
end

---@param buf integer
---@param first integer from 1
---@param last integer inclusive
function M.add_selection(buf, first, last)
  make_room()
  local width = #vim.api.nvim_buf_get_lines(buf, last - 1, last, true)[1]
  local mark = vim.api.nvim_buf_set_extmark(buf, namespace, first - 1, 0, { end_row = last - 1, end_col = width })
  M.added.lines = { buf = buf, mark = mark }
end

---@return string? failure
local function add_diagnostics()
  local buf = M.code_buffer()
  if not buf or #diagnostics.others(buf, 0, math.huge) == 0 then
    return "this file has no diagnostics"
  end
  if not M.added.lines or M.added.lines.buf ~= buf then
    make_room()
    M.added.lines = { buf = buf }
  end
  M.added.lines.all_diagnostics = true
end

local PICTURE_ENDINGS = { "png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff" }

---@param what string "diagnostics", "diff", "clipboard:", a URL or a path
---@return string? failure
function M.add(what)
  if what == "diagnostics" then
    return add_diagnostics()
  end
  if what ~= "diff" and what ~= "clipboard:" and not what:find("^https?://") then
    local path = vim.fs.abspath(vim.fs.normalize((what:gsub("\\ ", " ")), { expand_env = false }))
    if not vim.uv.fs_stat(path) then
      return "there is no file " .. what
    end
    what = vim.fs.relpath(require("pillion.chat").conversation.root or vim.fn.getcwd(), path) or path
  end
  local is_picture = what == "clipboard:" or vim.list_contains(PICTURE_ENDINGS, what:lower():match("%.(%a+)$"))
  local list = is_picture and M.added.images or M.added.attach
  if not vim.list_contains(list, what) then
    table.insert(list, what)
  end
end

return M
