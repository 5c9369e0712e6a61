-- Buffers that show a file as a proposal would leave it: the right side of a
-- diff, or all there is of a file that does not exist yet.
local client = require("pillion.client")
local state = require("pillion.state")
local ui = require("pillion.ui")

local M = {}

---@type table<integer, {proposal: string, path: string}>
local views = {}

---@param buf integer
---@param item pillion.Item
---@return boolean
function M.shows(buf, item)
  local view = views[buf]
  return view ~= nil and view.proposal == item.proposal.id and view.path == item.file.path
end

---@param buf integer
---@return pillion.Item[]? items nil if the buffer is no view
function M.hunks(buf)
  return views[buf] and vim.tbl_filter(function(item)
    return M.shows(buf, item)
  end, state.hunks)
end

---@param buf integer
---@param done? function
local function fill(buf, done)
  client.request("pillion/diff", views[buf], function(texts)
    if not views[buf] then
      return
    end
    local lines = vim.split(texts.after:gsub("\r?\n$", ""), "\r?\n")
    if not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(buf, 0, -1, false)) then
      ui.set_lines(buf, lines)
      require("pillion.inline").draw()
    end
    if done then
      done()
    end
  end)
end

---Calls back with a buffer that holds the file with its pending hunks accepted.
---@param item pillion.Item
---@param ready fun(buf: integer)
function M.after(item, ready)
  for buf in pairs(views) do
    if M.shows(buf, item) then
      return ready(buf)
    end
  end
  local path = item.file.newPath or item.file.path
  local buf = ui.scratch(("pillion://%s/%s"):format(item.proposal.id, path))
  views[buf] = { proposal = item.proposal.id, path = item.file.path }
  vim.bo[buf].filetype = vim.filetype.match({ filename = path, buf = buf }) or ""
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buf,
    callback = function()
      views[buf] = nil
    end,
  })
  fill(buf, function()
    ready(buf)
  end)
end

---Opens the file and its proposed text side by side, in a tab of their own.
---@param item pillion.Item
function M.diff(item)
  require("pillion.chat.panel").leave()
  M.after(item, function(after)
    vim.cmd("tab split")
    local tab = vim.api.nvim_get_current_tabpage()
    vim.t[tab].pillion_diff = after
    local before = item.file.kind == "create" and ui.scratch() or vim.uri_to_bufnr(item.file.uri)
    vim.api.nvim_win_set_buf(0, before)
    vim.cmd.diffthis()
    vim.api.nvim_open_win(after, true, { split = "right" })
    vim.cmd.diffthis()
    vim.keymap.set("n", "q", "<Cmd>tabclose<CR>", { buffer = after, nowait = true })
    -- However the tab goes, the file must not stay in diff mode.
    vim.api.nvim_create_autocmd("BufWinLeave", {
      buffer = after,
      once = true,
      callback = function()
        if vim.api.nvim_tabpage_is_valid(tab) then
          vim.api.nvim_win_call(vim.api.nvim_tabpage_get_win(tab), function()
            vim.cmd.diffoff({ bang = true })
          end)
        end
        vim.schedule(require("pillion.inline").draw)
      end,
    })
    require("pillion.inline").draw()
    require("pillion.hunks").put_cursor(item)
  end)
end

---@param buf integer
---@param file? table the view's file, if the server still has it
local function close(buf, file)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local tab = vim.api.nvim_win_get_tabpage(win)
    if vim.t[tab].pillion_diff == buf and #vim.api.nvim_list_tabpages() > 1 then
      vim.cmd.tabclose({ args = { vim.api.nvim_tabpage_get_number(tab) } })
    elseif file and file.kind == "create" and file.hunks[1].state == "accepted" then
      vim.api.nvim_win_set_buf(win, vim.uri_to_bufnr(file.uri))
    elseif vim.w[win].pillion_from and vim.api.nvim_buf_is_valid(vim.w[win].pillion_from) then
      vim.api.nvim_win_set_buf(win, vim.w[win].pillion_from)
    end
  end
  if vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_delete(buf, { force = true })
  end
end

---Brings each view up to date, and closes those with nothing left to decide.
function M.refresh()
  for _, buf in ipairs(vim.tbl_keys(views)) do
    local items = M.hunks(buf) or {}
    if vim.iter(items):any(state.is_pending) then
      fill(buf)
    else
      close(buf, items[1] and items[1].file)
    end
  end
end

return M
