-- The split in which answers stream, and in which documents then stay.
local ui = require("pillion.ui")

local M = {}

---@type integer? the split
local split

---@type table<string, integer> the buffer of each job that is streaming
local streams = {}

---@return boolean
local function split_is_here()
  return split ~= nil
    and vim.api.nvim_win_is_valid(split)
    and vim.api.nvim_win_get_tabpage(split) == vim.api.nvim_get_current_tabpage()
    -- The user may have opened a file of their own in it.
    and vim.b[vim.api.nvim_win_get_buf(split)].pillion_answer ~= nil
end

---@param buf integer
---@param session? string the conversation that asking from this buffer continues
local function show(buf, session)
  vim.b[buf].pillion_answer = { session = session }
  if split_is_here() then
    vim.api.nvim_win_set_buf(split, buf)
  elseif vim.o.columns >= 120 then
    split = vim.api.nvim_open_win(buf, false, { win = -1, split = "right", width = math.floor(vim.o.columns * 0.4) })
  else
    split = vim.api.nvim_open_win(buf, false, { win = -1, split = "below", height = math.floor(vim.o.lines * 0.4) })
  end
  local options = vim.wo[split][0]
  options.wrap, options.linebreak, options.breakindent = true, true, true
  options.number, options.relativenumber, options.signcolumn = false, false, "no"
  local follow_up = session and require("pillion.keys").hint("ask"):gsub("%%", "%%%%") .. " here follows up · " or ""
  options.statusline = " pillion%=" .. follow_up .. "q closes "
  vim.keymap.set("n", "q", "<Cmd>quit<CR>", { buffer = buf, nowait = true })
end

---@return integer buf
local function markdown()
  local buf = ui.scratch()
  vim.bo[buf].filetype = "markdown"
  return buf
end

---@param text string
function M.show_text(text)
  local buf = markdown()
  ui.set_lines(buf, vim.split(text, "\n"))
  show(buf)
end

---Shows a finished job's document. It is a real file, so that the server's
---code actions work on its links.
---@param job table
function M.show_document(job)
  local buf = vim.uri_to_bufnr(job.document)
  vim.bo[buf].modeline, vim.bo[buf].swapfile = false, false
  vim.fn.bufload(buf)
  vim.bo[buf].modifiable = false
  show(buf, job.session)
end

---@param job string
---@param text string
function M.append(job, text)
  if not streams[job] then
    streams[job] = markdown()
    -- A second job may take the split; its end brings this one's document back.
    show(streams[job])
  end
  local buf = streams[job]
  if not vim.api.nvim_buf_is_valid(buf) then
    return
  end
  local last = vim.api.nvim_buf_get_lines(buf, -2, -1, false)[1]
  ui.set_lines(buf, vim.split(last .. text, "\n"), -2)
  local win = vim.fn.bufwinid(buf)
  if win ~= -1 and win ~= vim.api.nvim_get_current_win() then
    vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(buf), vim.v.maxcol })
  end
end

---Puts the final document in place of the streamed text. A job that made a
---proposal opens no split of its own: the hunks are its answer.
---@param job table
function M.finish(job)
  local stream = streams[job.id]
  streams[job.id] = nil
  local visible = stream and vim.api.nvim_buf_is_valid(stream)
  if job.document and job.state == "done" and (visible or not job.proposal) then
    local win = visible and vim.fn.bufwinid(stream) or -1
    local view = win == vim.api.nvim_get_current_win() and vim.fn.winsaveview()
    M.show_document(job)
    if view then
      vim.fn.winrestview(view)
    end
    -- The server's marker only offers to open it.
    require("pillion.client").execute("dismiss", { job = job.id })
  end
end

return M
