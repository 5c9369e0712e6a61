-- Picking who answers, in what role, in which conversation, and with what attached.
local chat = require("pillion.chat")
local context = require("pillion.chat.context")
local history = require("pillion.chat.history")
local ui = require("pillion.ui")

local M = {}

---@param answerer table
local function use_answerer(answerer)
  chat.answerer = answerer
  chat.redraw()
  ui.say(answerer.label .. " answers next")
end

---Picks the model or the agent that answers from the next turn on.
---@param name string empty has the user pick
function M.answerer(name)
  if name ~= "" then
    local argument = { text = "/model " .. name, uri = context.project_uri() }
    return require("pillion.client").execute("interpret", argument, function(meaning)
      use_answerer(meaning.answerer)
    end)
  end
  chat.with_choices(function(choices)
    if #choices.answerers == 0 then
      return ui.say("no model is set up; :Pillion setup mends it")
    end
    ui.select(choices.answerers, "Which model or agent?", function(answerer)
      return answerer.detail and ("%s  (%s)"):format(answerer.label, answerer.detail) or answerer.label
    end, use_answerer)
  end)
end

local NO_ROLE = "none"

---@param role string
local function use_role(role)
  chat.role = role ~= NO_ROLE and role or nil
  chat.redraw()
  ui.say("the role is " .. role)
end

---@param name string empty has the user pick
function M.role(name)
  chat.with_choices(function(choices)
    local roles = vim.list_extend({ NO_ROLE }, choices.roles)
    if name == "" then
      ui.select(roles, "Which role?", tostring, use_role)
    elseif vim.list_contains(roles, name) then
      use_role(name)
    else
      ui.say(("there is no role %s; there are %s"):format(name, table.concat(roles, ", ")))
    end
  end)
end

---@param name string a conversation's id or title
local function use_session(name)
  chat.answerer = nil -- it has its own
  history.show({ session = name })
end

---@param name string empty has the user pick
function M.session(name)
  if name ~= "" then
    return use_session(name)
  end
  chat.with_choices(function(choices)
    if #choices.sessions == 0 then
      return ui.say("this project has no conversation yet")
    end
    ui.select(choices.sessions, "Which conversation?", function(session)
      local mark = session.id == chat.conversation.session and "*" or " "
      return ("%s %s  %s"):format(mark, session.updated:sub(1, 10), session.title)
    end, function(session)
      use_session(session.id)
    end)
  end)
end

---Adds something to the next message, and goes to the prompt.
---@param what string as context.add takes it
local function add(what)
  local failure = context.add(what)
  if failure then
    return ui.say(failure)
  end
  require("pillion.chat.panel").focus_prompt()
end

---@param what string empty has the user pick
function M.attachment(what)
  if what ~= "" then
    return add(what)
  end
  local buf = context.code_buffer()
  local kinds = {
    { "This file's diagnostics", "diagnostics" },
    { "The git diff", "diff" },
    { "The picture in the clipboard", "clipboard:" },
    { "A file, a picture or a URL…" },
    buf and { "This file", vim.api.nvim_buf_get_name(buf) },
  }
  ui.select(kinds, "Add what?", function(kind)
    return kind[1]
  end, function(kind)
    if kind[2] then
      return add(kind[2])
    end
    vim.ui.input({ prompt = "Path or URL: ", completion = "file" }, function(typed)
      if typed and typed ~= "" then
        add(typed)
      end
    end)
  end)
end

return M
