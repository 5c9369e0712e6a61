-- :Pillion and its subcommands.
local actions = require("pillion.actions")
local ask = require("pillion.chat.ask")
local chat = require("pillion.chat")
local client = require("pillion.client")
local context = require("pillion.chat.context")
local history = require("pillion.chat.history")
local hunks = require("pillion.hunks")
local panel = require("pillion.chat.panel")
local pickers = require("pillion.chat.pickers")
local question = require("pillion.question")
local review = require("pillion.review")
local settings = require("pillion.settings")
local state = require("pillion.state")
local ui = require("pillion.ui")

local M = {}

---@class pillion.Call: vim.api.keyset.create_user_command.command_args
---@field text string what follows the subcommand

---Returns the file and the lines that a call is about.
---@param call pillion.Call
---@return pillion.Place?
local function place_of(call)
  local buf = vim.api.nvim_get_current_buf()
  return client.is_file(buf) and { buf = buf, first = call.line1, last = call.range > 0 and call.line2 or nil } or nil
end

---Returns the same as a command's fields.
---@param call pillion.Call
---@return table
local function where(call)
  local place = place_of(call)
  local fields = place and context.fields(place) or {}
  return { uri = fields.uri, range = fields.range }
end

---Calls back with the call's text, asking for it if there is none.
---@param call pillion.Call
---@param title string
---@param use fun(text: string)
local function with_text(call, title, use)
  if call.text ~= "" then
    return use(call.text)
  end
  require("pillion.prompt").open(title, use)
end

---Makes a subcommand that sends a message to the current conversation.
---@param title string of the prompt box
---@param fields table more fields of pillion.ask
---@return fun(call: pillion.Call)
local function asker(title, fields)
  return function(call)
    if panel.has_focus() and call.text == "" and not fields.plan then
      return panel.focus_prompt()
    end
    local place, more = place_of(call), vim.tbl_extend("error", fields, { web = call.bang or nil })
    -- On a hunk from elsewhere, the message is about that proposal, and the server knows its conversation.
    local under = hunks.at_cursor()
    if under and under.proposal.session ~= chat.conversation.session and not fields.plan then
      more.session = false
    end
    local about = place and " · " .. context.name(place) or ""
    with_text(
      call,
      ("%s%s · %s starts a new conversation"):format(title, about, require("pillion.keys").hint("new")),
      function(text)
        ask.send(text, more, place)
      end
    )
  end
end

---Makes a subcommand with a ready-made prompt. As a code action does, it starts a conversation.
---@param action string
---@return fun(call: pillion.Call)
local function preset(action)
  return function(call)
    local place = place_of(call)
    local fields = { action = action, prompt = call.text, web = call.bang or nil }
    client.execute("ask", ask.with_choices(vim.tbl_extend("error", place and context.fields(place) or {}, fields)))
  end
end

---@param call pillion.Call
local function new(call)
  local place = place_of(call)
  history.show({ new = true })
  if call.text ~= "" then
    return ask.send(call.text, { web = call.bang or nil }, place)
  end
  if place and place.last then
    context.add_selection(place.buf, place.first, place.last)
  end
  panel.focus_prompt()
end

local function open()
  history.show()
end

local function toggle_chat()
  if panel.has_focus() then
    panel.close()
  else
    panel.focus_prompt()
  end
end

---@param call pillion.Call
local function add(call)
  local place = place_of(call)
  if not place or not place.last then
    return pickers.attachment(call.text)
  end
  context.add_selection(place.buf, place.first, place.last)
  panel.focus_prompt()
end

local function detach()
  context.clear()
  chat.redraw()
end

---@param call pillion.Call
local function rewind(call)
  if not call.text:find("^%d*$") then
    return ui.say("rewind takes the number of a turn")
  end
  ask.rewind(tonumber(call.text))
end

---Makes a subcommand that starts a job on one piece of text.
---@param start fun(command: string, argument: table)
---@param command string
---@param field string
---@param title string
---@return fun(call: pillion.Call)
local function starter(start, command, field, title)
  return function(call)
    local argument = where(call)
    with_text(call, title, function(text)
      argument[field] = text
      start(command, argument)
    end)
  end
end

---@param call pillion.Call
local function see(call)
  local argument = where(call)
  with_text(call, "Image: a path, a URL or clipboard:, then any question", function(text)
    -- A path with spaces may be typed as it is, or escaped as completion does.
    local image, prompt = text, ""
    if vim.fn.filereadable(vim.fs.normalize(text)) == 0 then
      image, prompt = text:gsub("\\ ", "\1"):match("^(%S+)%s*(.*)$")
      image, prompt = image:gsub("\1", " "), prompt:gsub("\1", " ")
    end
    if vim.fn.filereadable(vim.fs.normalize(image)) == 1 then
      -- The server looks beside uri, which keeps a long path out of the title.
      argument, image = { uri = vim.uri_from_fname(vim.fs.abspath(image)) }, vim.fs.basename(image)
    end
    ask.look_up("see", vim.tbl_extend("force", argument, { image = image, prompt = prompt }))
  end)
end

---@param call pillion.Call
local function approve(call)
  local id = question.to_answer()
  if id then
    client.execute("approve", { question = id, always = call.text == "always" or nil })
  end
end

---@param call pillion.Call its text is the reason, or "why" to be asked for one
local function deny(call)
  local id = question.to_answer()
  local function send(reason)
    client.execute("deny", { question = id, reason = reason })
  end
  if id and call.text == "why" then
    require("pillion.prompt").open("Deny: why, or what to do instead", send, "")
  elseif id then
    send(call.text)
  end
end

local function cancel()
  local jobs = state.running()
  if #jobs == 0 then -- the state may not have a job that has just started
    return client.execute("cancel", nil, nil, function()
      ui.say("no job is running")
    end)
  end
  ui.choose(jobs, "Cancel which job?", function(job)
    return job.title
  end, function(job)
    client.execute("cancel", { job = job.id })
  end)
end

local function menu()
  local offered = chat.next_actions()
  local here = hunks.at_cursor() or state.pending()[#state.pending()]
  if here then
    for _, action in ipairs(actions.of(here.proposal.actions)) do
      action.title = ("%s · %s"):format(action.title, here.proposal.summary)
      table.insert(offered, action)
    end
    vim.list_extend(offered, actions.pictures_of(here.proposal))
  end
  if #offered == 0 then
    return ui.say("there is nothing to follow up")
  end
  actions.pick(offered, "What next?")
end

---Returns fn as a subcommand that gives it the call's text.
---@param fn fun(text: string)
---@return fun(call: pillion.Call)
local function on_text(fn)
  return function(call)
    fn(call.text)
  end
end

---Returns fn with its first argument given.
---@param fn function
---@param first any
---@return fun(call: pillion.Call)
local function with(fn, first)
  return function(call)
    fn(first, call)
  end
end

---`takes` is "text", "file", "command", or a list of the words allowed.
---@type table<string, {[1]: fun(call: pillion.Call), takes?: string|string[]}>
local subcommands = {
  ask = { asker("Ask pillion", {}), takes = "file" },
  plan = { asker("Plan", { plan = true }), takes = "file" },
  fix = { preset("fix"), takes = "text" },
  explain = { preset("explain"), takes = "text" },
  refactor = { preset("refactor"), takes = "text" },
  document = { preset("document"), takes = "text" },
  test = { preset("test"), takes = "text" },
  chat = { toggle_chat },
  new = { new, takes = "file" },
  add = { add, takes = "file" },
  detach = { detach },
  sessions = { on_text(pickers.session), takes = "text" },
  model = { on_text(pickers.answerer), takes = "text" },
  agent = { on_text(pickers.answerer), takes = "text" },
  role = { on_text(pickers.role), takes = "text" },
  retry = { ask.retry },
  amend = { ask.edit_last },
  continue = { ask.go_on },
  rewind = { rewind, takes = "text" },
  search = { starter(ask.look_up, "search", "query", "Search the web"), takes = "text" },
  fetch = { starter(ask.look_up, "fetch", "url", "Read a page: its URL"), takes = "text" },
  stage = { starter(client.execute, "stage", "command", "Run a command in the shadow"), takes = "command" },
  see = { see, takes = "file" },
  refine = { review.refine, takes = "text" },
  review = { with(review.on_proposal, "review") },
  check = { with(review.on_proposal, "check") },
  diff = { review.diff },
  hunks = { hunks.list },
  next = { with(hunks.jump, 1) },
  previous = { with(hunks.jump, -1) },
  accept = { with(review.decide, "accept"), takes = { "hunk", "file", "all" } },
  reject = { with(review.decide, "reject"), takes = { "hunk", "file", "all" } },
  redo = { with(review.decide, "refine") },
  undo = { review.undo, takes = { "hunk" } },
  restore = { review.restore },
  edit = { review.edit },
  comment = { review.comment, takes = "text" },
  approve = { approve, takes = { "always" } },
  deny = { deny, takes = "text" },
  cancel = { cancel },
  open = { open },
  menu = { menu },
  setup = { settings.set_up },
  settings = { settings.edit },
  restart = { client.restart },
}

---Returns a subcommand that is ready to run, or why it cannot.
---@param name string
---@param call pillion.Call
---@return fun()? run
---@return string? failure
function M.prepare(name, call)
  local subcommand = subcommands[name]
  if not subcommand then
    return nil, ("no subcommand %s; to ask, use :Pillion ask"):format(name)
  end
  local takes = subcommand.takes or {}
  if call.text ~= "" and type(takes) == "table" and not vim.list_contains(takes, call.text) then
    return nil, ("%s takes %s"):format(name, #takes > 0 and table.concat(takes, " or ") or "no argument")
  end
  return function()
    subcommand[1](call)
  end
end

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local name, text = vim.trim(call.args):match("^(%S*)%s*(.*)$")
  local run, failure = M.prepare(name == "" and "ask" or name, vim.tbl_extend("force", call, { text = text }))
  if run then
    run()
  else
    ui.warn(failure)
  end
end

---@param lead string the word being typed
---@param line string the command line, up to the cursor
---@return string[]
function M.complete(lead, line)
  local name, text = line:match("%f[%a]P%a*!?%s+(%S+)%s+(.*)$")
  local words = vim.tbl_keys(subcommands)
  if name then
    words = subcommands[name] and subcommands[name].takes or {}
  end
  if words == "text" then
    return {}
  elseif words == "file" then
    local special = vim.tbl_filter(function(word)
      return vim.startswith(word, lead)
    end, name == "add" and { "diagnostics", "diff", "clipboard:" } or {})
    return vim.list_extend(
      special,
      vim.tbl_map(function(path)
        return (path:gsub(" ", "\\ "))
      end, vim.fn.getcompletion(lead, "file"))
    )
  elseif type(words) == "string" then
    return vim.fn.getcompletion(lead, text:find("%s") and "file" or "shellcmd")
  end
  table.sort(words)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M
