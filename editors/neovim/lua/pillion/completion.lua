-- Completes files after an @, and commands after a leading /, as they are typed.
-- Nothing is selected until Tab is pressed, so Enter still sends.
local client = require("pillion.client")
local words = require("pillion.words")

local M = {}

---@type table<string, boolean> the names offered so far that a prompt cannot spell, such as those with spaces
local awkward = {}

---@return string
local function before_cursor()
  return vim.api.nvim_get_current_line():sub(1, vim.fn.col(".") - 1)
end

---@return boolean
local function has_selection()
  return vim.fn.complete_info({ "selected" }).selected ~= -1
end

---Returns a function that shows a menu, unless the user has typed on meanwhile.
---@param length integer of the text before the cursor that an item replaces
---@return fun(items: table[])
local function menu_here(length)
  local buf, before = vim.api.nvim_get_current_buf(), before_cursor()
  return function(items)
    local unchanged = vim.api.nvim_get_current_buf() == buf and vim.fn.mode() == "i" and before_cursor() == before
    if unchanged and not has_selection() then
      vim.fn.complete(#before - length + 1, items)
    end
  end
end

---@param typed string what follows the @
local function offer_names(typed)
  local show = menu_here(#typed + 1)
  client.execute("complete", { text = typed, uri = require("pillion.chat.context").project_uri() }, function(result)
    show(vim.tbl_map(function(name)
      awkward[name] = name:find("[%s\"'`,;:!?]") and true or nil
      -- The server has matched them, and not only by their start.
      return { word = "@" .. name, abbr = name, equal = 1 }
    end, words.list(result.names)))
  end, function() end) -- sending will report it
end

---@param typed string a slash and the start of a name
local function offer_commands(typed)
  local show = menu_here(#typed)
  require("pillion.chat.slash").list(function(commands)
    local items = {}
    for _, command in ipairs(commands) do
      if vim.startswith("/" .. command.name, typed) then
        table.insert(items, { word = "/" .. command.name, menu = require("pillion.ui").fit(command.help, 36) })
      end
    end
    show(items)
  end)
end

---@param with_commands boolean
local function offer(with_commands)
  local before = before_cursor()
  -- Setting the menu counts as a change, too.
  if has_selection() or vim.b.pillion_completed == before then
    return
  end
  vim.b.pillion_completed = before
  local typed = (" " .. before):match("[%s(]@(%S*)$")
  if typed and not typed:find("://") then
    offer_names(typed)
  elseif with_commands and vim.fn.line(".") == 1 and before:find("^/[%w:_-]*$") then
    offer_commands(before)
  elseif vim.fn.pumvisible() == 1 and vim.fn.complete_info({ "mode" }).mode == "eval" and before:find("%s$") then
    vim.fn.complete(vim.fn.col("."), {})
  end
end

---Returns the completed names in a prompt that have to be attached by name.
---@param prompt string
---@return string[]
function M.awkward_names(prompt)
  return vim.tbl_filter(function(name)
    return prompt:find("@" .. name, 1, true) ~= nil
  end, vim.tbl_keys(awkward))
end

---Sets a prompt's buffer up.
---@param buf integer
---@param send string the keys that Enter stands for in Insert mode, unless it takes a completion
---@param with_commands boolean
function M.attach(buf, send, with_commands)
  vim.bo[buf].completeopt = "menuone,noselect"
  vim.api.nvim_create_autocmd({ "TextChangedI", "TextChangedP" }, {
    buffer = buf,
    callback = function()
      offer(with_commands)
    end,
  })
  local function map(lhs, rhs)
    vim.keymap.set("i", lhs, rhs, { buffer = buf, expr = true })
  end
  map("<CR>", function()
    if has_selection() then
      return "<C-y>"
    end
    return vim.fn.pumvisible() == 1 and "<C-y>" .. send or send -- or the menu would outlast the message
  end)
  for lhs, in_menu in pairs({ ["<Tab>"] = "<C-n>", ["<S-Tab>"] = "<C-p>" }) do
    map(lhs, function()
      return vim.fn.pumvisible() == 1 and in_menu or lhs
    end)
  end
end

return M
