-- Where hunks are in buffers, and moving between them.
local state = require("pillion.state")
local ui = require("pillion.ui")
local views = require("pillion.views")

local M = {}

---@class pillion.Placed: pillion.Item
---@field first integer its first line in the buffer, from 1
---@field last integer inclusive; an insertion is placed on the line above it

---@param a pillion.Item
---@param b pillion.Item
---@return boolean
local function same(a, b)
  return a.proposal.id == b.proposal.id and a.hunk.number == b.hunk.number
end

---Returns the hunks of a source buffer, or of a view of proposed text.
---@param buf integer
---@return pillion.Placed[]
function M.in_buffer(buf)
  local in_view, count = views.hunks(buf), vim.api.nvim_buf_line_count(buf)
  local placed, shift = {}, 0
  for _, item in ipairs(in_view or state.hunks_in[vim.api.nvim_buf_get_name(buf)] or {}) do
    local hunk = item.hunk
    local start, length = hunk.range.start.line + shift, hunk.range["end"].line - hunk.range.start.line
    if in_view and hunk.state == "pending" then
      shift, length = shift + #hunk.new - length, #hunk.new
    end
    local first = math.max(1, math.min(count, length == 0 and start or start + 1))
    local last = math.max(first, math.min(count, start + length))
    table.insert(placed, vim.tbl_extend("error", item, { first = first, last = last }))
  end
  return placed
end

---Returns the hunks of the current buffer that touch the lines and pass keep.
---@param first integer
---@param last integer
---@param keep fun(item: pillion.Item): boolean
---@return pillion.Placed[]
function M.within(first, last, keep)
  return vim.tbl_filter(function(item)
    return item.first <= last and item.last >= first and keep(item)
  end, M.in_buffer(vim.api.nvim_get_current_buf()))
end

---@type pillion.Item? where the last jump went, which tells hunks on one line apart
local visited

---Returns the pending hunk under the cursor.
---@return pillion.Placed?
function M.at_cursor()
  local here = M.within(vim.fn.line("."), vim.fn.line("."), state.is_pending)
  return vim.iter(here):find(function(item)
    return visited ~= nil and same(item, visited)
  end) or here[1]
end

---@param target pillion.Item a hunk of the current buffer
function M.put_cursor(target)
  for _, item in ipairs(M.in_buffer(vim.api.nvim_get_current_buf())) do
    if same(item, target) then
      visited = item
      vim.api.nvim_win_set_cursor(0, { item.first, 0 })
      vim.cmd("normal! ^zvzz")
    end
  end
end

---@param item pillion.Item
local function visit(item)
  require("pillion.chat.panel").leave()
  local from = vim.api.nvim_get_current_buf()
  local function enter(buf)
    vim.cmd("normal! m'")
    if buf ~= vim.api.nvim_get_current_buf() then
      -- A view that closes gives its window back to this buffer.
      vim.w.pillion_from = vim.bo.buftype == "" and vim.api.nvim_get_current_buf() or vim.w.pillion_from
      vim.cmd("hide buffer " .. buf)
      vim.bo[buf].buflisted = vim.bo[buf].buftype == ""
    end
    require("pillion.inline").draw()
    M.put_cursor(item)
  end
  if views.shows(from, item) then
    enter(from)
  elseif vim.t.pillion_diff and vim.wo.diff and not views.shows(vim.t.pillion_diff, item) then
    vim.cmd.tabclose()
    views.diff(item)
  elseif item.file.kind == "create" then
    -- An empty buffer of that name would count as the user's own new file.
    views.after(item, enter)
  else
    enter(vim.uri_to_bufnr(item.file.uri))
  end
end

---Goes to a file of a proposal: to its first pending hunk, or else its first.
---@param id string
---@param path string
function M.visit_file(id, path)
  local items = vim.tbl_filter(function(item)
    return item.proposal.id == id and item.file.path == path
  end, state.hunks)
  local pending, first = vim.iter(items):find(state.is_pending), items[1]
  if pending then
    return visit(pending)
  end
  local name = first and vim.uri_to_fname(first.file.uri)
  if not name or vim.fn.bufloaded(name) == 0 and vim.fn.filereadable(name) == 0 then
    return ui.say(("there is no %s now"):format(path))
  end
  require("pillion.chat.panel").leave()
  vim.cmd("hide edit " .. vim.fn.fnameescape(name))
  M.put_cursor(first)
end

---Goes to the next or previous pending hunk, in any file.
---@param step 1|-1
function M.jump(step)
  local pending = state.pending()
  if #pending == 0 then
    return ui.say("no hunk is pending")
  end
  require("pillion.chat.panel").leave()
  local function index(item)
    for i, other in ipairs(pending) do
      if same(item, other) then
        return i
      end
    end
  end
  local line, current = vim.fn.line("."), M.at_cursor()
  local before, after = M.within(1, line, state.is_pending), M.within(line, math.huge, state.is_pending)
  local target = step == 1 and 1 or #pending
  if current then
    target = index(current) + step
  elseif #before > 0 then
    target = index(before[#before]) + (step == 1 and 1 or 0)
  elseif #after > 0 then
    target = index(after[1]) - (step == 1 and 0 or 1)
  end
  visit(pending[(target - 1) % #pending + 1])
end

---Lists the pending hunks in the quickfix window.
function M.list()
  local items = vim.tbl_map(function(item)
    local hunk, file = item.hunk, item.file
    local what = file.kind == "edit" and ("-%d +%d"):format(#hunk.old, #hunk.new) or file.kind
    return {
      -- A file that does not exist yet is listed, but cannot be opened.
      filename = file.kind ~= "create" and vim.uri_to_fname(file.uri) or nil,
      module = file.path,
      lnum = hunk.range.start.line + 1,
      text = ("hunk %d: %s %s"):format(hunk.number, what, file.newPath or vim.trim(hunk.new[1] or hunk.old[1] or "")),
    }
  end, state.pending())
  vim.fn.setqflist({}, " ", { title = "pillion", items = items })
  vim.cmd.copen()
end

return M
