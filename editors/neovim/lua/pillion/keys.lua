-- The default mappings, which never replace or delay one of the user's.
local M = {}

local mappings = {
  { "i", "ask", "ask", { "n", "x" } },
  { "I", "new", "new conversation", { "n", "x" } },
  { "t", "chat", "go to the chat, or close it" },
  { "+", "add", "add to the next message", { "n", "x" } },
  { "h", "sessions", "past conversations" },
  { "M", "model", "pick the model or agent" },
  { "s", "search", "search the web" },
  { "p", "see", "describe a picture" },
  { "f", "refine", "refine the proposal" },
  { "o", "open", "show the chat" },
  { "r", "review", "review the whole proposal" },
  { "d", "diff", "diff side by side" },
  { "j", "next", "next hunk" },
  { "k", "previous", "previous hunk" },
  { "a", "accept", "accept the hunk", { "n", "x" } },
  { "A", "accept all", "accept all" },
  { "x", "reject", "reject the hunk", { "n", "x" } },
  { "X", "reject all", "reject all" },
  { "u", "undo", "undo the last accept" },
  { "U", "restore", "take a rejection back" },
  { "e", "edit", "edit the hunk" },
  { "C", "comment", "comment on the hunk" },
  { "T", "check", "run the check or the tests" },
  { "y", "approve", "approve" },
  { "Y", "approve always", "approve always, in this project" },
  { "n", "deny", "deny" },
  { "N", "deny why", "deny, with a reason" },
  { "c", "cancel", "cancel the job" },
  { "m", "menu", "what can be done next" },
}

---@type {mode: string, lhs: string}[]
local bound = {}

---@type table<string, string> each subcommand's keys in normal mode
local keys_of = {}

---@type string[] the mappings left out because the user has those keys
M.taken = {}

function M.bind()
  for _, mapping in ipairs(bound) do
    if vim.startswith(vim.fn.maparg(mapping.lhs, mapping.mode, false, true).desc or "", "pillion: ") then
      pcall(vim.keymap.del, mapping.mode, mapping.lhs)
    end
  end
  bound, keys_of, M.taken = {}, {}, {}
  local prefix = require("pillion.options").get().keys
  for _, mapping in ipairs(prefix and mappings or {}) do
    local key, command, description, modes = unpack(mapping)
    local lhs = prefix .. key
    for _, mode in ipairs(modes or { "n" }) do
      if vim.fn.mapcheck(lhs, mode) ~= "" or vim.fn.maparg(prefix, mode) ~= "" then
        table.insert(M.taken, lhs)
      else
        -- In visual mode ":" supplies the range.
        local rhs = (mode == "x" and ":" or "<Cmd>") .. "Pillion " .. command .. "<CR>"
        vim.keymap.set(mode, lhs, rhs, { silent = true, desc = "pillion: " .. description })
        table.insert(bound, { mode = mode, lhs = lhs })
        if mode == "n" then
          keys_of[command] = vim.fn.keytrans(vim.keycode(lhs)):gsub("<Bslash>", "\\")
        end
      end
    end
  end
end

---Says how to run a subcommand: by its keys, or else by name.
---@param command string
---@return string
function M.hint(command)
  return keys_of[command] or ":Pillion " .. command
end

return M
