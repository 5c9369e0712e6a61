-- What can be done next, as the chat's buttons and :Pillion menu offer it.
local client = require("pillion.client")
local ui = require("pillion.ui")

local M = {}

---@class pillion.Action
---@field title string
---@field run fun()

---@param title string
---@param command string the server's, such as "ask"
---@param argument table
---@return pillion.Action
function M.command(title, command, argument)
  return {
    title = title,
    run = function()
      client.execute(command, argument)
    end,
  }
end

---@param title string
---@param subcommand string of :Pillion
---@return pillion.Action
function M.subcommand(title, subcommand)
  return {
    title = title,
    run = function()
      vim.cmd.Pillion(subcommand)
    end,
  }
end

-- The chat shows a job's document and its progress itself.
local SHOWN_IN_CHAT = { open = true, dismiss = true, cancel = true }

---@param commands lsp.Command[] a job's or a proposal's
---@return pillion.Action[]
function M.of(commands)
  local actions = {}
  for _, command in ipairs(commands) do
    local name = command.command:gsub("^pillion%.", "")
    if not SHOWN_IN_CHAT[name] then
      table.insert(actions, M.command(command.title, name, command.arguments[1]))
    end
  end
  return actions
end

---@param proposal table
---@return lsp.Command? command that runs the project's tests on it, if nothing has
function M.tests_of(proposal)
  return vim.iter(proposal.actions):find(function(command)
    return command.arguments[1].tests
  end)
end

---@param title string
---@param path string
---@return pillion.Action
function M.picture(title, path)
  return {
    title = title,
    run = function()
      local _, failure = vim.ui.open(path)
      ui.say(failure and "no program opens pictures here; it is " .. path or "opened " .. path)
    end,
  }
end

---@param proposal table
---@return pillion.Action[]
function M.pictures_of(proposal)
  local actions = {}
  for _, picture in ipairs(require("pillion.words").list(proposal.pictures)) do
    for _, side in ipairs({ "before", "after" }) do
      if picture[side] then
        table.insert(actions, M.picture(("%s %s"):format(picture.page, side), picture[side]))
      end
    end
  end
  return actions
end

---Has the user pick an action. Even the only one is not run unasked.
---@param actions pillion.Action[]
---@param prompt string
function M.pick(actions, prompt)
  ui.select(actions, prompt, function(action)
    return action.title
  end, function(action)
    action.run()
  end)
end

return M
