-- The prompt's / commands. Each is a subcommand of :Pillion under another spelling.
local M = {}

---@type {[1]: string, [2]: string, needs?: string}[]
local commands = {
  { "help", "the keys and commands" },
  { "new", "start a conversation" },
  { "sessions", "open a past conversation" },
  { "model", "pick the model or agent" },
  { "agent", "the same" },
  { "role", "pick the role" },
  { "retry", "ask the last message again" },
  { "edit", "change the last message" },
  { "rewind", "take back a turn and its edits" },
  { "continue", "go on after a stop" },
  { "plan", "ask for a plan first", needs = "what to plan" },
  { "search", "search the web", needs = "a query" },
  { "fetch", "read a page", needs = "a URL" },
  { "see", "describe a picture", needs = "a picture" },
  { "add", "attach something" },
  { "detach", "attach nothing" },
  { "menu", "what can be done next" },
  { "setup", "set a model up" },
}

---@param typed string a slash and the start of a name
---@return table[] items for complete()
function M.completions(typed)
  local items = {}
  for _, command in ipairs(commands) do
    if vim.startswith("/" .. command[1], typed) then
      table.insert(items, { word = "/" .. command[1], menu = command[2] })
    end
  end
  return items
end

---Reads a message as a command. Neither result is set for other text, such as /etc/hosts.
---@param text string
---@return fun()? run
---@return string? failure
function M.parse(text)
  local name, rest = (text .. " "):match("^/(%a+)%s+(.-)%s*$")
  if not name then
    return nil, nil
  end
  local command = vim.iter(commands):find(function(candidate)
    return candidate[1] == name
  end)
  if not command then
    return nil, ("there is no /%s; /help lists the commands"):format(name)
  elseif command.needs and rest == "" then
    return nil, ("/%s needs %s"):format(name, command.needs)
  end
  return require("pillion.commands").prepare(name == "edit" and "amend" or name, { text = rest, range = 0 })
end

return M
