-- The prompt's / commands. The server lists most of them, and says what each means.
local ask = require("pillion.chat.ask")
local chat = require("pillion.chat")
local client = require("pillion.client")
local composer = require("pillion.chat.composer")
local context = require("pillion.chat.context")
local history = require("pillion.chat.history")
local ui = require("pillion.ui")

local M = {}

---@class pillion.Slash
---@field name string
---@field argument? string
---@field help string
---@field subcommand? string of :Pillion, for one that only this plugin has

---@type pillion.Slash[]
local own = {
  { name = "edit", help = "Change the last message, and ask again", subcommand = "amend" },
  {
    name = "add",
    argument = "[WHAT]",
    help = "Attach diagnostics, diff, a file, a URL or clipboard:",
    subcommand = "add",
  },
  { name = "detach", help = "Attach nothing to the next message", subcommand = "detach" },
  { name = "menu", help = "List what can be done next", subcommand = "menu" },
  { name = "setup", help = "Set a model up", subcommand = "setup" },
}

---Calls back with every command.
---@param use fun(commands: pillion.Slash[])
function M.list(use)
  local function with_own(result)
    use(vim.list_extend(type(result) == "table" and result.slashes or {}, own))
  end
  client.execute("slashes", { uri = context.project_uri() }, with_own, with_own)
end

local KEYS = [=[
**Keys, in Normal mode**
- `Esc` stops the turn, and keeps its work
- `Ctrl-N` starts a new conversation
- `Enter` presses a button, opens a fold, a file or a page
- `Tab` goes to the next button, `[[` to the last message
- `q` closes the chat, and `g?` opens the manual
]=]

local function help()
  M.list(function(commands)
    local lines = { KEYS, "**Commands**" }
    for _, command in ipairs(commands) do
      local usage = command.argument and command.name .. " " .. command.argument or command.name
      table.insert(lines, ("- `/%s` %s"):format(usage, command.help))
    end
    history.show_text("help", "", table.concat(lines, "\n"))
  end)
end

---@param subcommand string
---@param text string
---@return string? failure
local function run_subcommand(subcommand, text)
  local run, failure = require("pillion.commands").prepare(subcommand, { text = text, range = 0 })
  if run then
    run()
  end
  return failure
end

---@param meaning table the server's answer to pillion.interpret
---@param text string as it was typed
local function carry_out(meaning, text)
  local verb, args = meaning.verb, meaning.args
  if meaning.effect == "help" then
    help()
  elseif meaning.effect ~= "run" then
    run_subcommand(meaning.effect, meaning.argument or "")
  elseif verb == "ask" and args.prompt then
    ask.send(text, args)
  elseif verb == "ask" then
    history.unless_gone_on(function()
      chat.follow()
      client.execute(verb, ask.with_choices(args))
    end)
  elseif verb == "rewind" then
    ask.rewind(args.turn)
  elseif args.proposal then
    client.execute(verb, args)
  else
    ask.look_up(verb, vim.tbl_extend("keep", args, { uri = context.project_uri() }), function()
      composer.put_back(text)
    end)
  end
end

---@param conversation pillion.Conversation
---@return {proposal: string, revision: integer}? latest as its card shows it
local function latest_proposal(conversation)
  local card = vim.iter(conversation.blocks):rfind(function(block)
    return block.kind == "card"
  end)
  if card then
    local shown = require("pillion.state").proposal(card.event.proposal) or card.event
    return { proposal = card.event.proposal, revision = shown.revision }
  end
end

---Runs text that starts with a slash. If it is refused, it goes back into the prompt.
---@param text string
function M.run(text)
  local function refuse(failure)
    composer.put_back(text)
    if failure then
      ui.say(failure)
    end
  end
  local name, rest = text:match("^/(%S*)%s*(.*)$")
  for _, command in ipairs(own) do
    if command.name == name then
      local failure = run_subcommand(command.subcommand, rest)
      return failure and refuse(failure)
    end
  end
  history.with_conversation(function(conversation)
    local argument = {
      text = text,
      session = conversation.session,
      latest = latest_proposal(conversation),
      uri = context.project_uri(),
    }
    client.execute("interpret", argument, function(meaning)
      carry_out(meaning, text)
    end, refuse)
  end, refuse)
end

return M
